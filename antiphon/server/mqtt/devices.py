"""Calls whose audio goes through the broker, one for each device."""

from antiphon.audio import Audio, Samples
from antiphon.mqtt.link import Link
from antiphon.mqtt.wire import FORMATS, DeviceTopics
from antiphon.server.access import Refusal
from antiphon.server.admission import Applicant
from antiphon.server.mqtt import messages
from antiphon.server.phone.leg import FRAME_S, LEAD_S, Leg
from antiphon.server.transport import Transport

LONGEST_PAYLOAD_S = 0.25
TRAILING_FRAMES = round(0.5 / FRAME_S)  # of silence, so that a pause in a reply does not empty the device's buffer


class _Line:
    def __init__(self, link: Link, device: str, audio_format: str) -> None:
        self.device, self.topics, self.format = device, DeviceTopics(device), audio_format
        self._link, self._codec = link, FORMATS[audio_format]
        self.leg = Leg(self._codec.rate, self._play)
        self.successor: messages.Open | None = None  # opened once this call has given up its place
        self._silent_frames = TRAILING_FRAMES

    def hear(self, payload: bytes) -> None:
        samples, rest = divmod(len(payload), self._codec.sample_bytes)
        if rest or samples > LONGEST_PAYLOAD_S * self._codec.rate:
            raise messages.BadMessage("bad_audio", f"Send whole samples, and at most {LONGEST_PAYLOAD_S} s at once.")
        self.leg.heard(self._codec.decode(payload) if payload else Audio.silence(0, self._codec.rate))

    def _play(self, frame: Samples) -> None:
        self._silent_frames = 0 if frame.any() else self._silent_frames + 1
        if self._silent_frames <= TRAILING_FRAMES:
            self._link.stream(self.topics.speaker, self._codec.encode(Audio(frame, self._codec.rate)))


class Devices:
    def __init__(self, link: Link, transport: Transport) -> None:
        self._link, self._transport, self._admission = link, transport, transport.admission
        self._lines: dict[str, _Line] = {}

    def control(self, device: str, payload: bytes) -> None:
        """A device that opens a second call has restarted, so its first one ends."""
        request = messages.control(payload)
        opening = request if isinstance(request, messages.Open) else None
        if line := self._lines.get(device):
            line.successor = opening
            line.leg.ended.set()
        elif opening:
            self._open(device, opening)

    def hear(self, device: str, payload: bytes) -> None:
        if (line := self._lines.get(device)) is None:
            raise messages.BadMessage("no_call", "This device has no call; open one first.")
        line.hear(payload)

    def _open(self, device: str, request: messages.Open) -> None:
        if not self._transport.stopping.is_set():
            line = self._lines[device] = _Line(self._link, device, request.format)
            self._transport.start_call(self._answer(line))

    async def _answer(self, line: _Line) -> None:
        try:
            with self._transport.ending(line.leg.ended.set), self._admission.counting_refusals():
                await self._carry(line)
        except Refusal as refusal:
            self._link.complain(line.topics.state, {"type": "refused", "code": refusal.code, "message": str(refusal)})
        finally:
            del self._lines[line.device]
            if line.successor:
                self._open(line.device, line.successor)

    async def _carry(self, line: _Line) -> None:
        applicant = Applicant(None, {"transport": "mqtt", "device": line.device}, lead_s=LEAD_S)
        async with self._admission.admit(applicant) as terms:
            self._link.publish(line.topics.state, {"type": "answered", "call": terms.call_id, "format": line.format})
            try:
                self._admission.see_out(await line.leg.carry(terms))
            finally:
                self._link.publish(line.topics.state, {"type": "ended", "call": terms.call_id})
