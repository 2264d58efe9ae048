"""The commands and their flags."""

import argparse
import contextlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Literal, get_args, get_origin

from antiphon.benchmarks.turns import SCENARIOS
from antiphon.cli import commands
from antiphon.cli.analyze import SETTINGS as ANALYZE_SETTINGS
from antiphon.cli.analyze import analyze
from antiphon.cli.engines import list_engines
from antiphon.cli.export import export
from antiphon.cli.talk import talk
from antiphon.settings import Settings

Parser = argparse.ArgumentParser
ENGINE_SETTINGS = ("preset", "vad", "turn", "asr", "llm", "tts", "e2e", "language", "device", "cache_dir")
_OF_A_PUBLIC_SERVER = (
    *("host", "port", "max_calls", "tls", "public_url", "allow_origin", "ice_server", "rating_question"),
    *("sip", "rtp", "phone", "audiosocket", "twilio", "mqtt", "drain_s", "trusted_proxy"),
)
OWN_SERVER_SETTINGS = [name for name in Settings.model_fields if not name.startswith(_OF_A_PUBLIC_SERVER)]


def build_parser() -> Parser:
    parser = Parser(prog="antiphon", description="A full-duplex spoken dialogue server.")
    top = parser.add_subparsers(required=True, metavar="COMMAND")

    _command(top, "serve", "run the server", commands.serve, Settings.model_fields)

    _talk_flags(_command(top, "talk", "call a server with the microphone and loudspeaker", talk, OWN_SERVER_SETTINGS))

    replay = _command(top, "replay", "play audio files to a server as one call", commands.replay, OWN_SERVER_SETTINGS)
    replay.add_argument("files", nargs="*", type=Path, metavar="FILE", help="one turn each, in any common format")
    replay.add_argument("--say", action="append", default=[], metavar="TEXT", help="synthesise a turn, after the files")
    replay.add_argument(
        "--url",
        help="ws://HOST/v1/realtime, or http://HOST/v1/realtime/calls for WebRTC; without it, a server is started",
    )
    replay.add_argument("--out", type=Path, metavar="DIR", help="save a stereo recording here")
    replay.add_argument(
        "--html", type=Path, metavar="FILE", help="write the report as a page; with --out, it has audio"
    )

    _analyze_flags(_command(top, "analyze", "report on recorded conversations", analyze, ANALYZE_SETTINGS))

    purpose = "make a data set of the calls that were recorded with consent, and sum up their ratings"
    _export_flags(top.add_parser("export", help=purpose, description=purpose))

    purpose = "list the kinds of engine, and what each needs"
    top.add_parser("engines", help=purpose, description=purpose).set_defaults(run=list_engines)

    models = _group(top, "models", "manage the models")
    _command(models, "pull", "download and convert the models ahead of time", commands.pull, ENGINE_SETTINGS)

    suites = _group(_group(top, "bench", "measure any Realtime server"), "run", "run a suite")
    turns = _command(
        suites, "turns", "reply gap, hesitation, overlap and echo", commands.bench_turns, OWN_SERVER_SETTINGS
    )
    turns.add_argument("--url", help="a Realtime server; without it, one is started for this run")
    turns.add_argument(
        "--data", type=Path, metavar="DIR", help="clips with a manifest.jsonl; without it, synthetic ones"
    )
    turns.add_argument("--scenario", action="append", choices=SCENARIOS, help="run only these; may be repeated")
    turns.add_argument("--limit", type=_positive, metavar="N", help="clips in each scenario")
    turns.add_argument("--out", type=Path, required=True, metavar="DIR", help="where turns.json goes")

    train = _command(
        _group(top, "train", "train a model"), "turn", "the end-of-turn head", commands.train_turn, ["cache_dir"]
    )
    train.add_argument(
        "--data",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="clips with a manifest.jsonl; may be repeated",
    )
    train.add_argument(
        "--voice",
        action="append",
        default=[],
        metavar="NAME",
        help="a Piper voice for the built-in sentences; may be repeated",
    )
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the weights and the features go")
    return parser


def _talk_flags(parser: Parser) -> None:
    parser.add_argument("url", nargs="?", metavar="URL", help="any that replay takes; without it, a server is started")
    parser.add_argument("--list-devices", action="store_true", help="list the sound devices, and make no call")
    for side in ("microphone", "loudspeaker"):
        parser.add_argument(f"--{side}", metavar="DEVICE", help="its number or a part of its name")


def _analyze_flags(parser: Parser) -> None:
    kinds = "a recorded call, a stereo file, two mono files (user first), an RTTM file, or a folder"
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=kinds)
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each recording")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write the report as one page")
    parser.add_argument("--offset", type=_offset, metavar="SECONDS", help="how much later the second mono file began")
    quality = parser.add_argument_group(
        "quality", "Slower scores of the speech and the words. Each flag asks for them."
    )
    quality.add_argument("--quality", action="store_true", help="give every score that can be computed")
    quality.add_argument("--reference", type=Path, metavar="FILE", help="the user's true words, as text")
    quality.add_argument(
        "--judge", action="append", default=[], metavar="MODEL", help="a Whisper model to listen; may be repeated"
    )
    quality.add_argument("--utmos", metavar="MODEL", help="UTMOS: a torch.hub repository or its folder")
    quality.add_argument("--ssqa", metavar="MODEL", help="SSQA: a torch.hub repository or its folder")
    quality.add_argument("--dialogue-model", metavar="MODEL", help="scores each reply given the user's turn")


def _export_flags(parser: Parser) -> None:
    parser.set_defaults(run=export)
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder that was given to --record")
    parser.add_argument("--out", type=Path, metavar="OUT", help="a new folder (default: DIR-export, beside DIR)")
    parser.add_argument("--upload", metavar="REPO", help="also upload it to a new, private Hugging Face data set")
    parser.add_argument("--public", action="store_true", help="let everybody see the uploaded data set")


def _group(
    parent: "argparse._SubParsersAction[Parser]", name: str, purpose: str
) -> "argparse._SubParsersAction[Parser]":
    return parent.add_parser(name, help=purpose, description=purpose).add_subparsers(required=True, metavar="COMMAND")


def _command(
    parent: "argparse._SubParsersAction[Parser]",
    name: str,
    purpose: str,
    run: Callable[[argparse.Namespace], None],
    settings: Collection[str],
) -> Parser:
    parser = parent.add_parser(name, help=purpose, description=purpose)
    parser.set_defaults(run=run)
    group = parser.add_argument_group("settings", "Each can also be an ANTIPHON_* variable, or a key in the TOML file.")
    group.add_argument("--config", type=Path, metavar="FILE", help="a TOML file of settings")
    for setting, field in Settings.model_fields.items():
        if setting in settings:
            several = get_origin(field.annotation) is tuple
            usual = "; ".join(field.default) if several else field.default
            default = "" if usual in (None, "") else f" (default: {usual})"
            flag, text = f"--{setting.replace('_', '-')}", f"{field.description}{default}".replace("%", "%%")
            if field.annotation is bool:
                group.add_argument(flag, action=argparse.BooleanOptionalAction, default=argparse.SUPPRESS, help=text)
            elif several:
                group.add_argument(flag, action="append", metavar="SPEC", default=argparse.SUPPRESS, help=text)
            else:
                choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else None
                group.add_argument(flag, choices=choices, default=argparse.SUPPRESS, help=text)
    return parser


def _offset(text: str) -> float:
    with contextlib.suppress(ValueError):
        if abs(float(text)) <= 86_400:
            return float(text)
    raise argparse.ArgumentTypeError("must be seconds, such as 2.5 or -0.3, and at most a day")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)
