"""A model that needs no training, and names the categories of any set."""
