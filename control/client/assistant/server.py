"""The tool over MCP, on standard input and output."""

from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from control.client.assistant import chats, declaration
from control.client.assistant.executor import Result


async def _list_tools(context: Any, params: Any) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool(**declaration.anthropic_tool())])


async def _call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    result = Result(f"This server's one tool is {declaration.NAME}.", is_error=True)
    if params.name == declaration.NAME:
        arguments, meta = params.arguments or {}, params.meta or {}
        result = await anyio.to_thread.run_sync(chats.execute, arguments, meta)
    content = types.TextContent(type="text", text=result.text)
    return types.CallToolResult(content=[content], is_error=result.is_error)


async def _serve() -> None:
    server = Server("coop", on_list_tools=_list_tools, on_call_tool=_call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def serve() -> None:
    anyio.run(_serve)
