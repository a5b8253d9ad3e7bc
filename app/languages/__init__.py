"""The fixed words that participants see: one file for each shipped language."""
