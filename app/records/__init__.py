"""What every feature reads: the tables, and studies, stimuli and plans as they are stored."""
