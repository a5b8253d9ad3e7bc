"""The kinds of job, which `kinds.py` lists."""
