"""Plays clips to a server as the turns of one call, and prints what was said and how quickly."""

import dataclasses
from pathlib import Path

from antiphon.audio import Audio
from antiphon.audio.files import make_folder, save_recording
from antiphon.audio.manifest import speech_span
from antiphon.clients.caller import Caller, calling
from antiphon.clients.connection import RATE, WITH_TRANSCRIPTS, HungUp
from antiphon.clients.conversation import Conversation
from antiphon.clients.dialling import dial
from antiphon.clients.exchange import Exchange, take_turn
from antiphon.clients.observed import observe
from antiphon.printable import printable
from antiphon.timeline import Entry

_GREETING_WAIT_S = 1.0
_TRANSCRIPT_WAIT_S = 3.0
_LONGEST_REPLY_S = 120


@dataclasses.dataclass(frozen=True)
class Replayed:
    timeline: list[Entry]
    recording: Path | None


async def replay(turns: list[tuple[str, Audio]], url: str, *, key: str | None, out: Path | None) -> Replayed:
    """`turns` holds each clip with its name. A recording is saved in `out` however the call ends."""
    if out is not None:
        make_folder(out)
    # Done before the call, whose clock does not wait.
    clips = [(name, audio.resampled(RATE), speech_span(audio)) for name, audio in turns]
    saved = None
    async with dial(url, key) as connection, calling(connection, WITH_TRANSCRIPTS) as caller:
        try:
            exchanges = await _converse(caller, clips)
        finally:
            if out is not None and caller.now > 0:
                saved = save_recording(out, "replay", *caller.recording())
                _show(f"recording: {saved}")
    return Replayed(observe(caller, exchanges), saved)


async def _converse(caller: Caller, clips: list[tuple[str, Audio, tuple[float, float]]]) -> list[Exchange]:
    shown: dict[str, str] = {}
    exchanges = []
    await caller.wait(_GREETING_WAIT_S)
    await _listen(caller, shown)
    for number, (name, audio, span) in enumerate(clips, 1):
        _show(f"[{number}/{len(clips)}] {printable(name)}")
        exchange = await take_turn(caller, audio, span)
        try:
            await _listen(caller, shown)
        except HungUp as ending:
            if number < len(clips):
                raise
            _show(f"  {ending}")
        # A slow server's reply may have begun only while it was being heard out.
        exchange = dataclasses.replace(exchange, reply_start=caller.loudspeaker.first_sound(exchange.speech_end))
        _show(f"  gap:   {_describe_gap(exchange)}")
        exchanges.append(exchange)
    return exchanges


async def _listen(caller: Caller, shown: dict[str, str]) -> None:
    try:
        finished = await caller.hear_out(_LONGEST_REPLY_S)
        await caller.until(lambda: not caller.conversation.transcribing, _TRANSCRIPT_WAIT_S)
    finally:
        _show_news(caller.conversation, shown)
    if not finished:
        _show(f"  the reply had not ended after {_LONGEST_REPLY_S} s")


def _show_news(conversation: Conversation, shown: dict[str, str]) -> None:
    for item_id, utterance in conversation.utterances.items():
        text = printable(utterance.text)
        if text and text != shown.get(item_id):
            shown[item_id] = text
            _show(f"  {utterance.speaker + ':':<6} {text}")
    while conversation.errors:
        _show(f"  error: {printable(conversation.errors.pop(0))}")


def _describe_gap(exchange: Exchange) -> str:
    if exchange.talked_over_at is not None:
        early_ms = (exchange.speech_end - exchange.talked_over_at) * 1000
        return f"none, the agent began {early_ms:.0f} ms before the speech in the clip ended"
    return "none, there was no reply" if exchange.gap is None else f"{exchange.gap * 1000:.0f} ms"


def _show(line: str) -> None:
    print(line, flush=True)
