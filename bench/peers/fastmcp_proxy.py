"""FastMCP's proxy over one connection that stays open, which is its quickest form."""

import asyncio
import sys

from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy


async def main():
    async with Client(StdioTransport(sys.argv[1], sys.argv[2:])) as upstream:
        await create_proxy(upstream).run_async(show_banner=False)


asyncio.run(main())
