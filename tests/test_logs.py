import subprocess
import sys

SCRIPT = """
import logging, sqlite3
from app.logs import start_logging

start_logging()
for error in sqlite3.OperationalError("100% away"), KeyError("a bug"):
    try:
        raise error
    except Exception:
        logging.getLogger("any").exception("%s failed", "A loop")
"""


def test_an_outage_takes_one_line_and_a_bug_keeps_its_traceback():
    log = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True).stderr
    outage, bug, traceback, *_ = log.splitlines()
    assert outage.endswith("A loop failed: 100% away")
    assert bug.endswith("A loop failed")
    assert traceback.startswith("Traceback")
