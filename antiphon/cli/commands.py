"""What each command does."""

import asyncio
import contextlib
import signal
import time
from argparse import Namespace
from pathlib import Path

from antiphon import settings as configuration
from antiphon.audio.files import read_audio
from antiphon.benchmarks.turns import run_turns
from antiphon.cli.analyze import check_page, write_page
from antiphon.cli.own_server import target
from antiphon.clients import replay as replaying
from antiphon.engines import catalogue
from antiphon.errors import InputError
from antiphon.metrics.report import as_text, measure
from antiphon.metrics.sources import from_timeline
from antiphon.recital import recite_all
from antiphon.server.serving import listen, serving, url_of
from antiphon.settings import Settings


def serve(options: Namespace) -> None:
    began, settings = time.monotonic(), _settings(options)
    choice = settings.engines
    with listen(settings) as listener:
        models = catalogue.pull(choice)

        async def run() -> None:
            stop = asyncio.Event()
            async with serving(settings, listener, models):
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
                print("  vad   Silero")
                print(f"  asr   {choice.asr:<38} --asr takes another Whisper")
                print(f"  turn  {choice.turn:<38} --turn takes head, smart-turn or silence")
                print(f"  llm   {choice.llm:<38} --preset quality is wiser and slower; --llm takes another")
                print(f"  tts   {choice.tts:<38} --tts takes another Piper voice")
                print(f"Ready in {time.monotonic() - began:.1f} s at {url_of(listener)}")
                print(f'Try it: antiphon replay --url {url_of(listener)} --say "What is the capital of France?"')
                await stop.wait()

        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(run())


def pull(options: Namespace) -> None:
    choice = _settings(options).engines
    catalogue.pull(choice)
    print(f"The models are ready in {choice.cache}")


def replay(options: Namespace) -> None:
    settings = _settings(options)
    if not options.files and not options.say:
        raise InputError('give an audio file, or --say "a question"')
    check_page(options.html)
    turns = [(str(path), read_audio(path)) for path in options.files]
    turns += zip(options.say, recite_all(options.say, settings.tts, settings.engines.cache), strict=True)
    with target(options.url, settings) as (url, key):
        call = asyncio.run(replaying.replay(turns, url, key=key, out=options.out))
    recording = from_timeline(call.recording.stem if call.recording else "replay", call.timeline, call.recording)
    report = measure(recording)
    print(f"\n{as_text(report)}")
    if options.html:
        write_page(options.html, [(recording, report)])


def bench_turns(options: Namespace) -> None:
    settings = _settings(options)
    with target(options.url, settings) as (url, key):
        asyncio.run(
            run_turns(
                url,
                key=key,
                data=options.data,
                out=options.out,
                scenarios=options.scenario,
                limit=options.limit,
                synthesise=lambda texts: recite_all(texts, settings.tts, settings.engines.cache),
            )
        )


def train_turn(options: Namespace) -> None:
    try:
        from antiphon.training import train
    except ModuleNotFoundError as error:
        raise InputError(f'training needs {error.name}: pip install ".[train]"') from error
    train(options.data, options.voice, Path(options.out), _settings(options).engines.cache)


def _settings(options: Namespace) -> Settings:
    flags = {name: value for name, value in vars(options).items() if name in Settings.model_fields}
    return configuration.load(flags, options.config)
