"""The kinds of job, which `process.py` lists."""
