"""What the features add to an export, in the order in which it appears."""

from app.exports import replies
from app.fixations import export as fixations
from app.participation import export as participation
from app.quality import export as quality
from app.review import export as review

EXTRA_COLUMNS = [fixations.extra_columns, participation.extra_columns, quality.extra_columns]
EXTRA_SHEETS = [quality.extra_sheets, review.extra_sheets, replies.extra_sheets]
