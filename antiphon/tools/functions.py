"""A typed Python function as a tool: its signature is the schema, and its docstring the description."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pydantic_core
from pydantic import PydanticUserError, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from antiphon.dialogue.program import CallHandle, ServerTool
from antiphon.engines.llm import Tool
from antiphon.errors import InputError, ToolError

# Their own threads: the loop's default ones also look up names and encode audio, which a slow tool must not hold up.
_threads = ThreadPoolExecutor(32, "tool")


def awaitable(function: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    """A plain function runs on a thread."""
    if inspect.iscoroutinefunction(function):
        return function

    async def on_a_thread(*arguments: Any, **named: Any) -> Any:
        work = functools.partial(function, *arguments, **named)
        result = await asyncio.get_running_loop().run_in_executor(_threads, work)
        return await result if inspect.isawaitable(result) else result

    return on_a_thread


def tool_from(function: Callable[..., Any]) -> ServerTool:
    """A parameter of type `CallHandle` gets the call, and the model is not told of it."""
    name, parameters = function.__name__, inspect.signature(function, eval_str=True).parameters.values()
    if untyped := [
        p.name for p in parameters if p.annotation is p.empty or p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]:
        raise InputError(f"the tool {name} needs a type for each parameter, and {untyped[0]} has none of its own")
    handles = [p.name for p in parameters if p.annotation is CallHandle]
    # Numbered, with the real names as aliases, since a parameter may be called "json" or "copy" and a field may not.
    names = [p.name for p in parameters if p.name not in handles]
    fields: dict[str, Any] = {
        f"field_{names.index(p.name)}": (p.annotation, ... if p.default is p.empty else p.default)
        for p in parameters
        if p.name in names
    }
    try:
        config = {"alias_generator": lambda field: names[int(field.removeprefix("field_"))]}
        signature = create_model(name, __cls_kwargs__=config, **fields)
        schema = signature.model_json_schema(schema_generator=_Untitled)
    except PydanticUserError as error:
        raise InputError(f"the tool {name} has a parameter whose type JSON cannot hold") from error
    del schema["title"]
    perform = awaitable(function)

    async def run(arguments: str, call: CallHandle) -> str:
        try:
            values = signature.model_validate_json(arguments or "{}")
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc'])) or 'the arguments'}: {e['msg']}" for e in error.errors())
            raise ToolError("; ".join(problems)) from None
        result = await perform(**dict(zip(names, dict(values).values(), strict=True)), **dict.fromkeys(handles, call))
        if result is None:
            return "Done."
        return result if isinstance(result, str) else pydantic_core.to_json(result, fallback=str).decode()

    return ServerTool(Tool(name, inspect.getdoc(function) or "", schema), run)


class _Untitled(GenerateJsonSchema):
    """Titles only repeat the names, at a cost in every prompt."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
