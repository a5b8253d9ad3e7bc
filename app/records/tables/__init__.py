"""Every table, by subject. Importing `metadata` from here gives it complete."""

from app.database.schema import metadata
from app.records.tables import (
    accounts,
    expectations,
    fixations,
    keys,
    participation,
    quality,
    recruiting,
    scoring,
    stimuli,
    studies,
    withdrawals,
    worker,
)

__all__ = [
    "accounts",
    "expectations",
    "fixations",
    "keys",
    "metadata",
    "participation",
    "quality",
    "recruiting",
    "scoring",
    "stimuli",
    "studies",
    "withdrawals",
    "worker",
]
