"""Numbers as they are written in different countries."""

import math
import re

# How R, MATLAB, pandas, Data Viewer and spreadsheets write a number that is not there.
ABSENT = {"", ".", "-", "na", "nan", "n/a", "#n/a", "<na>", "null", "none"}
# Full-width digits and signs, as Chinese and Japanese keyboards type them, and the true minus.
_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0x2212: ord("-")}
_GROUPING = {".": ",", ",": "."}
_SPACED_GROUPS = re.compile(r"(?<=[0-9])[\s'’](?=[0-9]{3}(?![0-9]))")
# Nearly every number: digits, with any count of decimals but the three that could be a group.
PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.(?:[0-9]{1,2}|[0-9]{4,}))?")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}})+|[0-9]+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    )
    for mark, group in _GROUPING.items()
}


def readings(text: str) -> dict[str, float]:
    """The text's value under each decimal mark that makes it a finite number."""
    text = _SPACED_GROUPS.sub("", text.strip().translate(_TO_ASCII))
    values = {
        mark: float(text.replace(group, "").replace(mark, "."))
        for mark, group in _GROUPING.items()
        if _NUMBER[mark].fullmatch(text)
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}
