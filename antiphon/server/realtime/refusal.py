"""A request that cannot be carried out, and the error that the client gets for it."""

from pydantic import ValidationError

from antiphon.server.realtime.session import Session


class Refusal(Exception):
    def __init__(self, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.code, self.param = code, param


def explain(error: ValidationError, kind: object) -> Refusal:
    problem = error.errors(include_input=False)[0]
    # An event's errors start with its type; the session's own have no prefix.
    root = "response" if kind == "response.create" else "session"
    path = (root, *problem["loc"]) if error.title == Session.__name__ else problem["loc"][1:]
    param = ".".join(str(step) for step in path if not str(step).startswith("<"))[:200] or "type"
    code = "missing_required_parameter" if problem["type"] in ("missing", "union_tag_not_found") else "invalid_value"
    return Refusal(code, f"{param}: {problem['msg'][:600]}.", param)
