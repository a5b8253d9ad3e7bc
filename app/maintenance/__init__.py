"""Upgrades, backs up and restores a whole database."""
