import asyncio
import json

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.support.links import todo


def exchange(office, *lines):
    ran = todo(office.home, "mcp", stdin="\n".join(lines) + "\n", env={})
    assert (ran.returncode, ran.stderr) == (0, "")
    return {answer["id"]: answer for answer in map(json.loads, ran.stdout.splitlines())}


def call(number, name, arguments, thread="thread-1"):
    params = {"name": name, "arguments": arguments, "_meta": {"threadId": thread}}
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params})


def test_the_reference_client_lists_and_calls_the_tools(office):
    server = StdioServerParameters(command=f"{office.home}/bin/todo", args=["mcp"])

    async def talk():
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            arguments = {"id": "#7", "report": "-", "unpushed": None}
            result = await session.call_tool("done", arguments, meta={"threadId": "thread-1"})
            return (await session.list_tools()).tools, result

    tools, result = asyncio.run(talk())

    names = "enroll accept decline take list show note ask done release add drop"
    assert " ".join(tool.name for tool in tools) == names
    assert (result.content[0].text, result.is_error) == ("Recorded.", False)
    (sent,) = office.calls
    assert (sent["vendor"], sent["native_id"]) == ("codex", "thread-1")
    assert sent["params"] == {"id": 7, "report": "-"}


def test_bad_requests_get_errors_and_reach_nobody(office):
    answers = exchange(
        office,
        "not json",
        '{"jsonrpc": "2.0", "method": "notifications/initialized"}',
        '{"jsonrpc": "2.0", "id": 1, "method": "resources/list"}',
        call(2, "run", {}),
        call(3, "note", ["text"]),
        call(4, "note", {"text": "x", "colour": "red"}),
        call(5, "note", {"text": 5}),
        call(6, "note", {"text": "x" * 200_001}),
        call(7, "note", {"text": "x"}, thread=None),
    )

    codes = [answers.pop(number)["error"]["code"] for number in (None, 1, 2, 3)]
    assert codes == [-32700, -32601, -32602, -32602]
    complaints = {4: "Accepted fields: id, text", 5: "must be text", 6: "200,000", 7: "which chat"}
    assert answers.keys() == complaints.keys()
    for number, complaint in complaints.items():
        assert answers[number]["result"]["isError"]
        assert complaint in answers[number]["result"]["content"][0]["text"]
    assert office.calls == []
