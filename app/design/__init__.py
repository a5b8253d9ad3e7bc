"""What a study file may say: its schema, its sections and the messages for its faults."""
