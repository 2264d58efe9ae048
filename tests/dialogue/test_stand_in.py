"""The stand-in for late input, on the event loop that the server uses."""

import asyncio

import uvloop

from antiphon.dialogue.hearing import stand_in


def test_input_may_come_while_the_timer_is_about_to_ring(monkeypatch):
    monkeypatch.setattr(stand_in, "LATE_S", 0.0001)

    async def offered():
        silence = asyncio.get_running_loop().create_future()
        own = stand_in.StandIn(silence.set_result)
        own.watch()
        own.pause()
        own.watch()
        return await asyncio.wait_for(silence, 5)

    assert uvloop.run(offered()) == 0.0001
