"""The `bench synth` command."""

import asyncio
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from antiphon.benchmarks.synth import Studio, noises
from antiphon.benchmarks.synth.booth import ATTEMPTS
from antiphon.benchmarks.synth.conditions import NAMES, OWN_NOISE, PLAIN
from antiphon.benchmarks.synth.spoken_set import Outcome, make_set, read_texts
from antiphon.cli.commands import settings_from
from antiphon.errors import InputError
from antiphon.printable import printable


def add_synth_flags(parser: ArgumentParser) -> None:
    parser.add_argument("texts", type=Path, metavar="TEXTS", help="a text a line, or a manifest with a text column")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the audio and manifest.jsonl")
    parser.add_argument(
        "--condition",
        action="append",
        metavar="NAME[:NUMBER]",
        help=f"{', '.join(NAMES)}; join with +, as in traffic:5+phone; may be repeated (default: {PLAIN})",
    )
    parser.add_argument("--noise", type=Path, metavar="PATH", help="a recording or a folder, for the condition noise")
    parser.add_argument("--seed", type=int, default=0, help="of the noise, the fillers and the mix (default: 0)")
    parser.add_argument(
        "--attempts",
        type=int,
        default=ATTEMPTS,
        metavar="N",
        help=f"for a voice to say a text clearly (default: {ATTEMPTS})",
    )


def synth(options: Namespace) -> None:
    asked = options.condition or [OWN_NOISE if options.noise else PLAIN]
    conditions = list(dict.fromkeys("".join(condition.lower().split()) for condition in asked))
    if options.attempts < 1:
        raise InputError(f"--attempts must be at least 1, not {options.attempts}")
    if options.noise:
        noises.recordings(options.noise)
        if not any(OWN_NOISE in condition for condition in conditions):
            raise InputError(f"--noise is used only by --condition {OWN_NOISE}[:SNR]")
    texts = read_texts(options.texts)

    async def run() -> Outcome:
        async with Studio.from_settings(settings_from(options), options.attempts) as studio:
            return await make_set(studio, texts, conditions, options.out, options.noise, options.seed)

    outcome = asyncio.run(run())
    for failure in outcome.failures:
        print(printable(failure), file=sys.stderr)
    print(f"{outcome.made} clips made and {outcome.kept} already there, in {options.out}")
    if outcome.failures:
        raise InputError(f"{len(outcome.failures)} clips were not made; the same command tries only those again")
