import asyncio
import contextlib
import socket

import pytest
import uvicorn


@pytest.fixture
def serve_app():
    @contextlib.asynccontextmanager
    async def serve(app):
        """Gives the address, once the app has started."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="websockets-sansio"))
            task = asyncio.create_task(server.serve([listener]))
            while not (server.started or task.done()):
                await asyncio.sleep(0.01)
            try:
                yield f"127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.should_exit = True
                await task

    return serve
