"""Measurements on public data, and the command that rebuilds the starter weights."""
