"""Upsolve: mastery, difficulty and practice for programming courses."""
