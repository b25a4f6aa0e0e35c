"""The error that users are meant to read."""


class RunwaySynthError(ValueError):
    """Bad input or a refused action. The message names the cause, and nothing was lost."""
