"""Uses the portal at argv[1] with the official Python client, in the mode argv[2], and prints what it saw."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client


async def approve(_context, _params):
    return types.ElicitResult(action="accept", content={"decision": "once"})


async def main(url, mode):
    headers = {"Authorization": f"Bearer {os.environ['PORTAL_TOKEN']}"}
    async with httpx2.AsyncClient(headers=headers, timeout=30, trust_env=False) as http:
        transport = streamable_http_client(url, http_client=http)
        async with Client(transport, mode=mode, elicitation_callback=approve) as client:

            async def call(tool, **fields):
                result = await client.call_tool("call", {"tool": tool, "input": fields})
                line, _, text = result.content[0].text.partition("\n")
                return {"status": json.loads(line)["status"], "isError": result.is_error, "text": text}

            seen = {
                "protocol": client.protocol_version,
                "tools": [tool.name for tool in (await client.list_tools()).tools],
                "steering": (await client.call_tool("get_steering", {})).content[0].text,
                "write": await call("fs.write", path="python.txt", content=f"héllo {mode}\n"),
                "read": await call("fs.read", path="python.txt"),
                "missing": await call("fs.read", path="none.txt"),
                "guarded": await call("shell.run", command=f"touch {mode}"),
            }
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
