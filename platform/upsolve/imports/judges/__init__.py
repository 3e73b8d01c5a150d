"""One client per judge. Each yields the same tables as the readers of files."""
