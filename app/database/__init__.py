"""Connections, migrations and ways to write many rows at once."""
