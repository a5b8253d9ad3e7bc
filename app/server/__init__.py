"""Puts the features together as one HTTP application, and runs it."""
