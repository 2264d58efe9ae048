"""The whole jitter buffer. A listener that is a program needs packets in order, not on time, so most never wait."""

from typing import Generic, TypeVar

Packet = TypeVar("Packet")

HOLD = 1  # packets kept back behind a missing one; at 30 ms of jitter, no more than one can overtake it
_WRAP = 1 << 16
_RESTART = 100  # a number this far behind is not late: the sender has started again (RFC 3550, A.1)


class Reorder(Generic[Packet]):
    def __init__(self, hold: int = HOLD) -> None:
        self._hold = hold
        self._next: int | None = None
        self._waiting: dict[int, Packet] = {}

    def push(self, number: int, packet: Packet) -> list[Packet]:
        """Take a packet with its 16-bit sequence number, and return those that are now due."""
        if self._next is not None and 0 < (self._next - number) % _WRAP <= _RESTART:
            return []
        expected = number if self._next is None else self._next
        self._waiting[number], due = packet, []
        while self._waiting:
            if expected not in self._waiting:
                if len(self._waiting) <= self._hold:
                    break
                expected += min((waiting - expected) % _WRAP for waiting in self._waiting)
            due.append(self._waiting.pop(expected % _WRAP))
            expected = (expected + 1) % _WRAP
        self._next = expected
        return due
