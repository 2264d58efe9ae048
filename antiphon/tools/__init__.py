"""Where the server's tools come from: typed Python functions, and MCP servers."""

from collections.abc import Iterable

from antiphon.dialogue.program import ServerTool
from antiphon.errors import InputError


def by_name(tools: Iterable[ServerTool]) -> dict[str, ServerTool]:
    named: dict[str, ServerTool] = {}
    for tool in tools:
        if named.setdefault(tool.spec.name, tool) is not tool:
            raise InputError(f"two tools are named {tool.spec.name}")
    return named
