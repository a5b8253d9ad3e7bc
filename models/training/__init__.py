"""What all training shares: the examples, the loop, checkpoints and saving."""
