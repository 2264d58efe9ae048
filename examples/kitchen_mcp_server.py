"""The MCP server that kitchen.py starts. Any other, by command or URL, will do as well."""

from mcp.server import MCPServer

server = MCPServer("kitchen")


@server.tool()
def ounces_to_grams(ounces: float) -> str:
    """Convert a weight in ounces to grams."""
    return f"{ounces:g} ounces is {ounces * 28.35:.0f} grams."


if __name__ == "__main__":
    server.run()
