class UserError(Exception):
    """A failure that the user can put right. Its message is one line that names the cause."""
