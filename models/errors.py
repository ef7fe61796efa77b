"""The one kind of error that is the user's to mend."""


class DeromanError(Exception):
    """Bad input or a bad setting. Its message names the cause and is shown without a traceback."""
