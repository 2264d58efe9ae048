"""A call's report, made from the timeline and audio that the page itself holds, so that the server need keep neither.

It is `antiphon analyze`, in a process of its own that gives way to the calls and downloads nothing.
"""

import asyncio
import contextlib
import json
import os
import sys
import tempfile
from asyncio.subprocess import PIPE
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from antiphon.server import bodies
from antiphon.server.access import Refusal
from antiphon.server.observers import says_yes

RATE = 16_000
MAX_AUDIO_S = 900
MAX_BYTES = MAX_AUDIO_S * RATE * 4 + (16 << 20)
DEADLINE_S = 600


class Reports:
    def __init__(self, cache: Path) -> None:
        self._cache, self._busy = cache, asyncio.Lock()

    async def make(self, request: Request) -> Response:
        """From the parts `timeline` (JSON lines) and `audio` (raw 16-bit stereo at `RATE`, the user on the left)."""
        if self._busy.locked():
            raise Refusal(429, "report_in_progress", "Another report is being made. Try again in a moment.")
        try:
            async with self._busy, asyncio.timeout(DEADLINE_S):
                parts = await bodies.form(request, MAX_BYTES)
                given = {name: await part.read() for name, part in parts.items() if isinstance(part, UploadFile)}
                await parts.close()
                with _in_memory("call.jsonl", "call.flac", "call.html") as folder:
                    await asyncio.to_thread(_write, folder, given.get("timeline", b""), given.get("audio", b""))
                    return await self._analyze(folder, quality=says_yes(request.query_params, "quality"))
        except TimeoutError:
            raise Refusal(504, "report_failed", "The report took too long.") from None

    async def _analyze(self, folder: Path, *, quality: bool) -> Response:
        flags = ["--json", "--html", "call.html", "--cache-dir", str(self._cache.absolute()), *["--quality"] * quality]
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",
            "-m",
            "antiphon",
            "analyze",
            "call.jsonl",
            *flags,
            cwd=folder,
            env=os.environ | {"HF_HUB_OFFLINE": "1"},
            stdout=PIPE,
            stderr=PIPE,
        )
        try:
            os.setpriority(os.PRIO_PROCESS, process.pid, 19)
            figures, complaint = await process.communicate()
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if process.returncode:
            last = complaint.decode(errors="replace").strip().rpartition("\n")[2]
            known = last.startswith("antiphon: call.")  # of the upload; any other may name a folder of ours
            raise Refusal(400 if known else 500, "report_failed", last[:300] if known else "The report failed.")
        page = await asyncio.to_thread((folder / "call.html").read_text, "utf-8")
        return JSONResponse({"figures": json.loads(figures), "html": page})


@contextlib.contextmanager
def _in_memory(*names: str) -> Iterator[Path]:
    """A folder of links to files in memory, so that not even a crash leaves a call on a disk. Only Linux has those."""
    with tempfile.TemporaryDirectory(prefix="antiphon-") as folder, contextlib.ExitStack() as exits:
        if sys.platform == "linux":
            for name in names:
                exits.callback(os.close, descriptor := os.memfd_create(name))
                Path(folder, name).symlink_to(f"/proc/{os.getpid()}/fd/{descriptor}")
        yield Path(folder)


def _write(folder: Path, timeline: bytes, audio: bytes) -> None:
    (folder / "call.jsonl").write_bytes(timeline)
    if frames := len(audio) // 4:
        soundfile.write(folder / "call.flac", np.frombuffer(audio, "<i2", 2 * frames).reshape(-1, 2), RATE)
    else:
        (folder / "call.flac").unlink(missing_ok=True)
