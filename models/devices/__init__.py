"""Getting the most from a processor or a GPU."""
