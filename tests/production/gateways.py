"""What the tests of gateways share, and the shipped HAProxy configuration on a loopback port."""

import asyncio
import contextlib
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from tests.servers import Server

KEY = "secret"
SIGNED = {"additional_headers": {"Authorization": f"Bearer {KEY}"}}
CONFIGURATION = Path(__file__).parents[2] / "docker/haproxy/haproxy.cfg"
PROGRAM = shutil.which("haproxy") or shutil.which("haproxy", path="/usr/sbin")
needs_haproxy = pytest.mark.skipif(not PROGRAM and not os.environ.get("CI"), reason="needs Debian's package haproxy")


@contextlib.contextmanager
def haproxy(*servers):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        places = {f"GATEWAY_{number}": f"127.0.0.1:{server.port}" for number, server in enumerate(servers, 1)}
        places["PROXY_LISTEN"] = f"fd@{listener.fileno()}"
        with subprocess.Popen([PROGRAM, "-f", CONFIGURATION], env=places, pass_fds=[listener.fileno()]) as process:
            try:
                yield Server(None, servers[0].engines, listener)
            finally:
                process.kill()


def leads_of(server):
    """The lead of each call that it admits from now on, in ms."""
    admission, leads = server.gateway.admission, []
    settle = admission._terms

    async def noting(*arguments):
        terms = await settle(*arguments)
        leads.append(round(terms.defaults.lead_s * 1000))
        return terms

    admission._terms = noting
    return leads


async def answers(call):
    """Whether a typed turn gets its whole reply."""
    item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hello."}]}
    await call.send(json.dumps({"type": "conversation.item.create", "item": item}))
    await call.send(json.dumps({"type": "response.create", "response": {"output_modalities": ["text"]}}))
    async with asyncio.timeout(30):
        while (event := json.loads(await call.recv()))["type"] != "response.done":
            pass
    return event["response"]["status"] == "completed"
