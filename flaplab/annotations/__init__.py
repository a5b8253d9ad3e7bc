"""Annotation files of every kind, read into boxes on the pictures that they name."""
