"""Failures that a person can act on. Each message is one line that names the cause."""


class AntiphonError(Exception):
    """The command line prints these without a traceback."""


class InputError(AntiphonError):
    """A file, setting or request that cannot be used."""


class ModelError(AntiphonError):
    """A model that cannot be found, converted or loaded."""


class EngineError(AntiphonError):
    """An engine that failed or hung while it served a call."""


class ToolError(AntiphonError):
    """Raised by a tool to tell the model what went wrong."""


class CallError(AntiphonError):
    """A call that could not be placed, or that the other side ended."""


def describe(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "an engine did not answer in time"
    return str(error) if isinstance(error, AntiphonError) else f"{type(error).__name__}: {error}"
