"""A G.711 call with the default engines."""

import asyncio

import pytest

from antiphon.audio import Audio
from antiphon.clients.caller import calling
from antiphon.clients.dialling import dial
from antiphon.dialogue.program import Program
from antiphon.engines.pool import fetch
from antiphon.errors import CallError
from antiphon.recital import recite_all
from antiphon.server import serving
from antiphon.settings import Settings

pytestmark = [pytest.mark.models, pytest.mark.timeout(1800)]  # the first run downloads and converts

FAREWELL = "Thank you for calling. Goodbye."


async def test_a_lone_word_is_answered_and_the_farewell_is_heard_out():
    settings, calls = Settings(port=0, twilio_auth_token="token"), []
    fetch(settings.wanted, settings.machine.cache)
    (yes,) = await asyncio.to_thread(recite_all, ["Yes."], settings.menu.voices[0], settings.machine)

    async def note(call):
        call.instruct("Answer with one word.")
        calls.append(call)

    with serving.listen(settings) as listener:
        async with (
            serving.serving(settings, listener, Program(on_start=[note])),
            dial(f"twilio+http://127.0.0.1:{listener.getsockname()[1]}", "token") as line,
            calling(line, {}) as caller,
        ):
            await caller.say(Audio.silence(0.5, yes.rate))
            await caller.say(yes)
            assert await caller.first_sound(caller.now, 60)
            calls[0].say(FAREWELL)
            calls[0].hang_up()
            with pytest.raises(CallError, match="hung up"):
                await caller.wait(120)
    turns = calls[0].turns
    assert [turn.role for turn in turns] == ["user", "assistant", "assistant"]
    assert (turns[-1].text, turns[-1].interrupted) == (FAREWELL, False)  # by its marks
