"""The lift-the-flap paper's three networks, their training and their fast inference."""
