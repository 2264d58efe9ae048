"""What each command does."""

import asyncio
from argparse import Namespace
from pathlib import Path

from antiphon import settings as configuration
from antiphon.audio.files import read_audio
from antiphon.cli.analyze import check_page, write_page
from antiphon.cli.own_server import target
from antiphon.clients import replay as replaying
from antiphon.dialogue.program import Program
from antiphon.engines import pool
from antiphon.errors import InputError
from antiphon.metrics.report import as_text, measure
from antiphon.metrics.sources import from_timeline
from antiphon.recital import recite_all
from antiphon.server.serving import serve_until_stopped
from antiphon.settings import Settings


def serve(options: Namespace) -> None:
    serve_until_stopped(settings_from(options), Program())


def pull(options: Namespace) -> None:
    settings = settings_from(options)
    pool.fetch(settings.wanted, settings.machine.cache)

    async def start_each() -> None:
        """Some libraries fetch their own weights, and only when they load them."""
        for spec in settings.wanted:
            if not spec.kind.recipe and "://" not in spec.source:
                async with pool.alone(spec, settings.machine, settings.wanted):
                    pass

    asyncio.run(start_each())
    print(f"The models are ready in {settings.machine.cache}")


def replay(options: Namespace) -> None:
    settings = settings_from(options)
    if not options.files and not options.say:
        raise InputError('give an audio file, or --say "a question"')
    check_page(options.html)
    turns = [(str(path), read_audio(path)) for path in options.files]
    turns += zip(options.say, recite_all(options.say, settings.menu.voices[0], settings.machine), strict=True)
    with target(options.url, settings) as (url, key):
        call = asyncio.run(replaying.replay(turns, url, key=key, out=options.out))
    recording = from_timeline(call.recording.stem if call.recording else "replay", call.timeline, call.recording)
    report = measure(recording)
    print(f"\n{as_text(report)}")
    if options.html:
        write_page(options.html, [(recording, report)])


def bench(options: Namespace) -> None:
    from antiphon.cli.bench import run_command  # the suites are slow to import

    run_command(options.arguments)


def train_turn(options: Namespace) -> None:
    try:
        from antiphon.training import train
    except ModuleNotFoundError as error:
        raise InputError(f'training needs {error.name}: pip install ".[train]"') from error
    train(options.data, options.voice, Path(options.out), settings_from(options).machine.cache)


def settings_from(options: Namespace) -> Settings:
    flags = {name: value for name, value in vars(options).items() if name in Settings.model_fields}
    return configuration.load(flags, options.config)
