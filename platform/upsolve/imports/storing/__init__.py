"""Stores each kind of record: new rows at once but unpublished, changes only on publishing."""
