"""The commands and their flags."""

import argparse
import contextlib
from pathlib import Path

from antiphon.cli import commands
from antiphon.cli.analyze import SETTINGS as ANALYZE_SETTINGS
from antiphon.cli.analyze import analyze
from antiphon.cli.engines import list_engines
from antiphon.cli.export import export
from antiphon.cli.flags import Parser, command, group
from antiphon.cli.talk import talk
from antiphon.settings import Settings

ENGINE_SETTINGS = ("preset", "vad", "turn", "asr", "llm", "tts", "e2e", "language", "device", "cache_dir")
_OF_A_PUBLIC_SERVER = (
    *("host", "port", "max_calls", "tls", "public_url", "allow_origin", "ice_server", "rating_question"),
    *("sip", "rtp", "phone", "audiosocket", "twilio", "mqtt", "drain_s", "trusted_proxy"),
)
OWN_SERVER_SETTINGS = [name for name in Settings.model_fields if not name.startswith(_OF_A_PUBLIC_SERVER)]


def build_parser() -> Parser:
    parser = Parser(prog="antiphon", description="A full-duplex spoken dialogue server.")
    top = parser.add_subparsers(required=True, metavar="COMMAND")

    command(top, "serve", "run the server", commands.serve, Settings.model_fields)

    _talk_flags(command(top, "talk", "call a server with the microphone and loudspeaker", talk, OWN_SERVER_SETTINGS))

    replay = command(top, "replay", "play audio files to a server as one call", commands.replay, OWN_SERVER_SETTINGS)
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

    _analyze_flags(command(top, "analyze", "report on recorded conversations", analyze, ANALYZE_SETTINGS))

    purpose = "make a data set of the calls that were recorded with consent, and sum up their ratings"
    _export_flags(top.add_parser("export", help=purpose, description=purpose))

    purpose = "list the kinds of engine, and what each needs"
    top.add_parser("engines", help=purpose, description=purpose).set_defaults(run=list_engines)

    models = group(top, "models", "manage the models")
    command(models, "pull", "download and convert the models ahead of time", commands.pull, ENGINE_SETTINGS)

    # Its arguments are all left to `cli/bench.py`: with a prefix that none has, not even --help is a flag here.
    bench = top.add_parser("bench", help="replay benchmarks to any Realtime server", add_help=False, prefix_chars="\0")
    bench.add_argument("arguments", nargs=argparse.REMAINDER)
    bench.set_defaults(run=commands.bench)

    train = command(
        group(top, "train", "train a model"), "turn", "the end-of-turn head", commands.train_turn, ["cache_dir"]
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


def _offset(text: str) -> float:
    with contextlib.suppress(ValueError):
        if abs(float(text)) <= 86_400:
            return float(text)
    raise argparse.ArgumentTypeError("must be seconds, such as 2.5 or -0.3, and at most a day")
