"""An agent whose tool comes from an MCP server, and which hangs up after its farewell. It needs the `mcp` extra.

Run it, ask how many grams are in three ounces, and then say goodbye.
"""

import shlex
import sys
from pathlib import Path

from antiphon import Agent

agent = Agent(
    "You help in the kitchen. Answer in one short sentence.",
    mcp=[shlex.join([sys.executable, str(Path(__file__).with_name("kitchen_mcp_server.py"))])],
    end_call=True,
)

if __name__ == "__main__":
    agent.run()
