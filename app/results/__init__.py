"""What a study has found: its live page, analyses and report."""
