"""Carries out commands on the live calls of every transport."""

from antiphon.dialogue.program import CallHandle
from antiphon.server.mqtt import messages


class Commands:
    def __init__(self) -> None:
        self._calls: dict[str, CallHandle] = {}

    async def add(self, call: CallHandle) -> None:
        self._calls[call.id] = call

    async def remove(self, call: CallHandle) -> None:
        del self._calls[call.id]

    def obey(self, call_id: str, payload: bytes) -> None:
        command = messages.command(payload)
        if (call := self._calls.get(call_id)) is None:
            raise messages.BadMessage("unknown_call", "No live call has that id.")
        match command:
            case messages.Say(text=text):
                call.say(text)
            case messages.Interrupt():
                call.interrupt()
            case messages.HangUp():
                call.hang_up()
