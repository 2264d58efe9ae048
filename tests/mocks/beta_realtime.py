"""A Realtime server with the beta's names, which can neither cancel nor truncate. It answers any audio, once."""

import base64
import contextlib
import json

from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

SECOND = base64.b64encode(b"\x00\x10\x00\xf0" * 12000).decode()
REPLY = [
    {"type": "response.created", "response": {"id": "r"}},
    {"type": "response.audio_transcript.delta", "response_id": "r", "item_id": "i", "delta": "Hello."},
    {"type": "response.audio.delta", "response_id": "r", "item_id": "i", "delta": SECOND},
    {"type": "response.done", "response": {"id": "r", "status": "completed"}},
]


@contextlib.asynccontextmanager
async def serving(_folder=None, received=None):
    async def session(socket):
        seen = [] if received is None else received
        with contextlib.suppress(ConnectionClosed):
            await socket.send(json.dumps({"type": "session.created", "session": {"modalities": ["audio", "text"]}}))
            async for message in socket:
                seen.append(json.loads(message))
                kinds = [event["type"] for event in seen]
                if kinds[-1] in ("response.cancel", "conversation.item.truncate"):
                    await socket.send(json.dumps({"type": "error", "error": {"type": "server_error"}}))
                elif kinds[-1] == "response.create" or (kinds[-1].endswith("append") and kinds.count(kinds[-1]) == 1):
                    for event in REPLY:
                        await socket.send(json.dumps(event))

    async with serve(session, "127.0.0.1", 0) as server:
        yield f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
