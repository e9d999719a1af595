"""Drives `ctxd-skill mcp` with the official Python client, on a local database of its own.

    pip install mcp && python tests/mcp_sdk.py [BINARY]
"""

import asyncio
import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

BINARY = os.path.abspath(shutil.which(sys.argv[1] if len(sys.argv) > 1 else "ctxd-skill"))


@contextlib.asynccontextmanager
async def serve(variables, *flags):
    """Gives the tools by name, and a function that calls one and returns its texts."""
    server = StdioServerParameters(command=BINARY, args=["mcp", *flags], env=variables)
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()

        async def call(name, **arguments):
            return [part.text for part in (await session.call_tool(name, arguments)).content]

        yield {tool.name: tool for tool in (await session.list_tools()).tools}, call


async def check(variables):
    async with serve(variables, "--allow", "demo", "--allow", "ctxfs") as (tools, call):
        assert len(tools) == 15, tools.keys()
        assert "incidents" in (await call("schema"))[0]
        assert (await call("query", sql="SELECT current_database() d", database="ctxfs"))[0] == "d\nctxfs\n"
        assert "## 2\nn\n7" in (await call("query", sql="SELECT nope; SELECT :n::int n", variables={"n": 7}))[0]
        assert "incidents" in (await call("find", value="checkout"))[0]

        attached = [{"name": "k", "text": "id\n1\n2\n3\n"}]
        assert (await call("query", sql="SELECT count(*) n FROM incidents JOIN k USING (id)", tables=attached))[0] == "n\n3\n"

        path, _ = await call("query", sql="SELECT generate_series(1, 20000) n")
        rows, offset = [], "0"
        while offset:
            page, place = await call("read_slice", path=path, offset=offset)
            rows += page.split()[1:]
            offset = next(iter(re.findall(r"offset (\d+)", place)), None)
        assert rows == [str(n) for n in range(1, 20001)]

        pulled = [{"name": "t", "path": path}]
        assert (await call("query", sql="SELECT max(n) FROM t", tables=pulled, local=True))[0] == "max\n20000\n"

        replies = await asyncio.gather(*(call("query", sql="SELECT $1::int n", params=[n]) for n in range(40)))
        assert [reply[0] for reply in replies] == [f"n\n{n}\n" for n in range(40)]
        assert "did you mean regex" in (await call("files_grep", regexp="a"))[0]
        assert (await call("files_ls"))[0] == "Closed/\nOpen/\n"

    async with serve(variables, "--folder", "Open") as (tools, call):
        assert "query" not in tools
        assert (await call("files_grep", regex="text"))[0] == "Open/a.md:1:Open text\n"
        assert "no such path" in (await call("files_read", path="Closed/a.md"))[0]
    print("ok")


with tempfile.TemporaryDirectory() as folder:
    os.chmod(folder, 0o711)
    variables = {name: os.environ[name] for name in ["PATH", "CTXD_PG_BIN"] if name in os.environ}
    variables |= {"CTXD_HOME": f"{folder}/home", "CTXD_SLICES": f"{folder}/slices"}

    def run(*arguments):
        subprocess.run([BINARY, *arguments], env=variables, check=True, capture_output=True)

    try:
        run("demo")
        for name in ["Open", "Closed"]:
            Path(folder, name).mkdir()
            Path(folder, name, "a.md").write_text(f"{name} text\n")
            run("folders", "add", f"{folder}/{name}")
        asyncio.run(check(variables))
    finally:
        run("db", "stop")
