"""Admins' work on answers: lists of accepted names, the review queue and rescoring."""
