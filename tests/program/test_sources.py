"""Functions and MCP servers as tools."""

import shlex
import socket
import sys
import threading
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from antiphon import Agent, CallHandle, ToolError
from antiphon.errors import InputError
from antiphon.tools import mcp
from antiphon.tools.functions import tool_from

SERVER = """
import os
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
server = MCPServer("test")

@server.tool()
def add(a: int, b: int) -> int:
    "Add two numbers."
    return a + b

@server.tool()
def refuse() -> str:
    raise ToolError("not today")

@server.tool()
def crash() -> str:
    os._exit(1)

@server.tool()
def variables() -> str:
    return " ".join(os.environ)
"""


class Seat(BaseModel):
    row: int


async def test_a_functions_signature_is_its_schema_and_a_plain_one_runs_on_a_thread():
    def book(
        seat: Seat, call: CallHandle, copy: Annotated[int, Field(description="How many")], kind: Literal["a"] = "a"
    ):
        """Book a seat."""
        return [seat.row, call, copy, kind, threading.current_thread() is threading.main_thread()]

    tool = tool_from(book)
    schema = tool.spec.parameters
    assert (tool.spec.name, tool.spec.description, schema["required"]) == ("book", "Book a seat.", ["seat", "copy"])
    assert schema["properties"]["copy"] == {"type": "integer", "description": "How many"}
    assert await tool.run('{"seat": {"row": "3"}, "copy": 2, "call": "forged"}', "real") == '[3,"real",2,"a",false]'


def test_mistakes_in_an_agent_are_named():
    def socket_tool(line: socket.socket):
        pass

    for arguments, cause in [
        ({"tools": [lambda city: city]}, "city has none"),
        ({"tools": [socket_tool]}, "socket_tool has a parameter whose type JSON cannot hold"),
        ({"prot": 1}, "setting prot"),
    ]:
        with pytest.raises(InputError, match=cause):
            Agent(**arguments)


async def test_a_commands_tools_work_and_it_is_started_again_after_a_crash(monkeypatch):
    monkeypatch.setenv("FOR_THE_TOOL", "1")
    monkeypatch.setenv("ANTIPHON_API_KEY", "1")
    command = shlex.join([sys.executable, "-c", f"{SERVER}\nserver.run()"])
    async with mcp.connected([f"{command},key_env=FOR_THE_TOOL"]) as (add, refuse, crash, variables):
        assert (add.spec.description, add.spec.parameters["required"]) == ("Add two numbers.", ["a", "b"])
        with pytest.raises(ToolError, match="not today"):
            await refuse.run("", None)
        with pytest.raises(ToolError, match="JSON object"):
            await add.run("[1, 2]", None)
        with pytest.raises(Exception, match="Connection closed"):
            await crash.run("{}", None)
        assert await add.run('{"a": 1, "b": 2}', None) == "3"
        passed_on = await variables.run("{}", None)
        assert "FOR_THE_TOOL" in passed_on and "ANTIPHON_API_KEY" not in passed_on


async def test_a_urls_tools_work_with_its_key(monkeypatch, serve_app):
    monkeypatch.setenv("TOOL_KEY", "sesame")
    scope, keys = {}, set()
    exec(SERVER, scope)
    inner = scope["server"].streamable_http_app()

    async def app(scope, receive, send):
        keys.update(value for name, value in scope.get("headers", []) if name == b"authorization")
        await inner(scope, receive, send)

    async with serve_app(app) as address, mcp.connected([f"http://{address}/mcp,key_env=TOOL_KEY"]) as (add, *_):
        assert await add.run('{"a": 1, "b": 2}', None) == "3" and keys == {b"Bearer sesame"}


async def test_a_server_that_is_not_there_is_named():
    with pytest.raises(InputError, match="MCP server no-such-program: FileNotFoundError"):
        async with mcp.connected(["no-such-program"]):
            pass
