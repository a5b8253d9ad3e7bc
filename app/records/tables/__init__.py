"""Every table, by subject. Importing `metadata` from here gives it complete."""

# ruff: noqa: F401

from app.database.schema import metadata
from app.records.tables import (
    accounts,
    expectations,
    fixations,
    participation,
    quality,
    recruiting,
    scoring,
    stimuli,
    studies,
    worker,
)
