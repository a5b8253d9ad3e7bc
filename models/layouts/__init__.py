"""What can be learnt from boxes alone, without pictures."""
