"""`antiphon talk`."""

import asyncio
import contextlib
import sys
from argparse import Namespace

from antiphon.cli.commands import settings_from
from antiphon.cli.own_server import target
from antiphon.clients.connection import HungUp
from antiphon.clients.terminal import call
from antiphon.clients.terminal.screen import Screen
from antiphon.clients.terminal.sound_card import SoundCard, list_devices


def talk(options: Namespace) -> None:
    if options.list_devices:
        print("\n".join(list_devices()))
        return
    settings, screen = settings_from(options), Screen(sys.stdout)
    # The card first: a missing one should not cost the wait for a server.
    with contextlib.closing(SoundCard(options.microphone, options.loudspeaker)) as card:
        screen.show("sound", f"from {card.microphone}, to {card.loudspeaker}; they add {card.latency_s * 1000:.0f} ms")
        with target(options.url, settings) as (url, key), contextlib.suppress(KeyboardInterrupt):
            try:
                asyncio.run(call.talk(url, key, card, screen))
            except HungUp as ending:
                screen.show("call", str(ending))
