"""Reads what people and models did, for the export, the analyses and the pages alike."""
