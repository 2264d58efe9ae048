"""Sockets and addresses."""

import asyncio
import socket
from collections.abc import Callable
from typing import Any

from antiphon.errors import CallError

Address = tuple[str, int]  # always numeric, or sending would wait for DNS


def family_of(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET


def bound(address: Address) -> socket.socket:
    sock = socket.socket(family_of(address[0]), socket.SOCK_DGRAM)
    try:
        if sock.family == socket.AF_INET6:
            sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, True)
        sock.bind(address)
    except OSError:
        sock.close()
        raise
    return sock


class _Receiver(asyncio.DatagramProtocol):
    def __init__(self, receive: Callable[[bytes, Address], None]) -> None:
        self._receive = receive

    def datagram_received(self, data: bytes, source: tuple[Any, ...]) -> None:
        self._receive(data, (source[0], source[1]))


async def receiving(sock: socket.socket, receive: Callable[[bytes, Address], None]) -> asyncio.DatagramTransport:
    return (await asyncio.get_running_loop().create_datagram_endpoint(lambda: _Receiver(receive), sock=sock))[0]


async def resolve(host: str, family: int = socket.AF_UNSPEC) -> list[str]:
    """IPv4 first."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, family=family, type=socket.SOCK_DGRAM)
    except (OSError, UnicodeError):
        raise CallError(f"no address was found for {host}") from None
    return sorted((str(entry[4][0]) for entry in found), key=family_of)


def own_host_towards(peer: Address) -> str:
    """Asks the routing table; nothing is sent."""
    with socket.socket(family_of(peer[0]), socket.SOCK_DGRAM) as sock:
        try:
            sock.connect(peer)
        except OSError:
            raise CallError(f"there is no route to {peer[0]}") from None
        return str(sock.getsockname()[0])
