"""A study's life from draft to closed, and the pages on which it is designed."""
