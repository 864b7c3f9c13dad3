"""The error that the command reports in one message, without a traceback."""


class UserError(Exception):
    """Something that the user can mend. The message names the cause and the fix."""
