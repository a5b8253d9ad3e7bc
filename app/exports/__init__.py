"""Writes a study's data as files."""
