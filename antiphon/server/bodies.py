"""The bodies of HTTP requests, within limits."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from antiphon.server.access import Refusal
from antiphon.server.realtime import reading, refusal

Shape = TypeVar("Shape")

MAX_BYTES = 1 << 20
MAX_PARTS = 4
WITHIN_S = 30.0  # for each MiB


async def read(request: Request) -> bytes:
    return b"".join([chunk async for chunk in _stream(request, MAX_BYTES)])


async def validated(request: Request, shape: TypeAdapter[Shape]) -> Shape:
    try:
        return shape.validate_json(await read(request) or "{}")
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))[:200] or "The body"
        raise Refusal(400, "invalid_value", f"{place}: {problem['msg']}.") from None


async def form(request: Request, limit: int) -> FormData:
    """Held in memory alone. The caller closes it."""
    parser = MultiPartParser(
        request.headers, _stream(request, limit), max_files=MAX_PARTS, max_fields=MAX_PARTS, max_part_size=limit
    )
    parser.spool_max_size = limit
    try:
        return await parser.parse()
    except (MultiPartException, KeyError, ValueError) as error:
        raise Refusal(400, "invalid_body", "The body is not a multipart form of a few parts.") from error


async def text_parts(request: Request) -> dict[str, str]:
    parts = await form(request, MAX_BYTES)
    try:
        return {
            name: (await part.read()).decode(errors="replace") if isinstance(part, UploadFile) else part
            for name, part in parts.items()
        }
    finally:
        await parts.close()


async def json_object(text: str | bytes) -> dict[str, Any]:
    try:
        return await reading.parse(text)
    except refusal.Refusal as error:
        raise Refusal(400, error.code, str(error)) from None


async def _stream(request: Request, limit: int) -> AsyncGenerator[bytes, None]:
    size, chunks, began = 0, request.stream(), asyncio.get_running_loop().time()
    try:
        while True:
            async with asyncio.timeout_at(began + WITHIN_S * (1 + (size >> 20))):
                chunk = await anext(chunks, None)
            if chunk is None:
                return
            if (size := size + len(chunk)) > limit:
                raise Refusal(413, "body_too_large", f"The body is larger than {limit >> 20} MiB.")
            yield chunk
    except ClientDisconnect:
        raise Refusal(400, "invalid_body", "The body was cut off.") from None
    except TimeoutError:
        raise Refusal(408, "invalid_body", "The body came too slowly.") from None
