"""Where a telephone transport listens, and who may ring it. These lines have no key, so the address is all there is."""

import ipaddress
from collections.abc import Sequence
from urllib.parse import urlsplit

from antiphon.errors import InputError


def host_and_port(flag: str, text: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{text}")
        if parts.hostname and parts.port is not None and parts.netloc == text and "@" not in text:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f"{flag} must look like HOST:PORT, such as 127.0.0.1:5060")


class Peers:
    def __init__(self, networks: Sequence[str]) -> None:
        try:
            self._networks = [ipaddress.ip_network(network.strip(), strict=False) for network in networks]
        except ValueError:
            raise InputError("each --phone-peer must be an address or a network, such as 192.0.2.0/24") from None

    def __contains__(self, host: str) -> bool:
        try:
            address = ipaddress.ip_address(host.partition("%")[0])
        except ValueError:
            return False
        address = getattr(address, "ipv4_mapped", None) or address
        return any(address in network for network in self._networks)
