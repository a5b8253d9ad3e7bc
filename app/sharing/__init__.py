"""Packs a study into one zip for another lab, and unpacks it there."""
