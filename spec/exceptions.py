"""The two ways in which a call can fail."""


class InputError(ValueError):
    """The data, an option or a file is not acceptable. The message names the cause and place."""


class BackendError(RuntimeError):
    """A backend crashed, hung or answered nonsense."""
