"""The errors that the command line prints without a traceback."""


class InputError(ValueError):
    """A setting, file or model that cannot be used. The command line prints its message with no traceback."""


class JudgeError(RuntimeError):
    """A judge cannot be reached, or keeps failing. The command line prints its message with no traceback."""


class CollapseError(RuntimeError):
    """Training has collapsed, and `on_collapse` is 'stop'. A checkpoint was saved."""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, whose later lines are request ids and general advice."""
    return next((line.strip() for line in str(error).splitlines() if line.strip()), type(error).__name__)
