"""The microphone and the loudspeaker as one PortAudio stream, so that what they carry lines up sample for sample."""

import asyncio
import contextlib
import importlib
from collections import deque
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from types import ModuleType

from antiphon.audio import Audio, Samples
from antiphon.clients.playback import FRAME_S
from antiphon.clients.terminal.player import Player
from antiphon.errors import InputError
from antiphon.printable import printable

STALLED_AFTER_S = 5.0
MAX_BACKLOG = round(2 / FRAME_S)  # blocks; if the call falls further behind the card, the oldest go
_HOW_TO_CHOOSE = "`antiphon talk --list-devices` shows what --microphone and --loudspeaker can be"


@dataclass(frozen=True)
class Block:
    heard: Audio
    played: Audio
    item_id: str | None  # of the reply that was playing


def list_devices() -> list[str]:
    if not (devices := _library().query_devices()):
        raise InputError("this machine has no sound device; `antiphon replay` needs none")
    return repr(devices).splitlines()


class SoundCard:
    def __init__(self, microphone: str | None, loudspeaker: str | None) -> None:
        """Each device is a number, a part of a name, or None for the system's choice."""
        self._library = library = _library()
        list_devices()
        with self._explaining("find the microphone"):
            source = library.query_devices(_number_or_name(microphone), "input")
        with self._explaining("find the loudspeaker"):
            sink = library.query_devices(_number_or_name(loudspeaker), "output")
        self.microphone, self.loudspeaker = printable(source["name"]), printable(sink["name"])
        self.rate = self._common_rate(source["index"], sink["index"], round(sink["default_samplerate"]))
        self.player = Player(self.rate)
        self._blocks: deque[Block] = deque(maxlen=MAX_BACKLOG)
        self._arrived = asyncio.Event()
        with self._explaining("open the sound devices"):
            self._stream = library.Stream(
                samplerate=self.rate,
                blocksize=round(FRAME_S * self.rate),
                device=(source["index"], sink["index"]),
                channels=1,
                dtype="float32",
                latency="low",
                callback=self._exchange,
            )
        self.latency_s: float = sum(self._stream.latency)  # in and out

    def close(self) -> None:
        self._stream.close()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        self._on_loop = asyncio.get_running_loop().call_soon_threadsafe
        with self._explaining("start the sound devices"):
            self._stream.start()
        try:
            yield
        finally:
            self._stream.abort()

    async def blocks(self) -> AsyncIterator[Block]:
        """At the card's own pace."""
        while True:
            while self._blocks:
                yield self._blocks.popleft()
            self._arrived.clear()
            try:
                async with asyncio.timeout(STALLED_AFTER_S):
                    await self._arrived.wait()
            except TimeoutError:
                if not self._blocks:
                    raise InputError("the sound device has stopped; was it unplugged?") from None

    def _exchange(self, heard: Samples, to_play: Samples, count: int, *_: object) -> None:
        """On PortAudio's thread, which must not be kept waiting."""
        played, item_id = self.player.take(count)
        to_play[:, 0] = played
        self._blocks.append(Block(Audio(heard[:, 0].copy(), self.rate), Audio(played, self.rate), item_id))
        if len(self._blocks) <= 1:
            self._on_loop(self._arrived.set)

    def _common_rate(self, source: int, sink: int, usual: int) -> int:
        """A device that no sound server stands in front of takes only a few."""
        for rate in (48_000, 44_100, 16_000):
            with contextlib.suppress(self._library.PortAudioError):
                self._library.check_input_settings(source, channels=1, samplerate=rate)
                self._library.check_output_settings(sink, channels=1, samplerate=rate)
                return rate
        return usual

    @contextlib.contextmanager
    def _explaining(self, aim: str) -> Iterator[None]:
        try:
            yield
        except (self._library.PortAudioError, ValueError, OverflowError) as error:
            raise InputError(f"cannot {aim}: {printable(str(error))}; {_HOW_TO_CHOOSE}") from error


def _number_or_name(device: str | None) -> int | str | None:
    return int(device) if device and device.isdecimal() else device


def _library() -> ModuleType:
    try:
        return importlib.import_module("sounddevice")  # it loads PortAudio, which no other command needs
    except OSError as error:
        raise InputError(
            "talking needs the PortAudio library; on Debian or Ubuntu: apt install libportaudio2"
        ) from error
