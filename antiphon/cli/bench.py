"""The `bench` commands."""

import argparse
import asyncio
import logging
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from antiphon.audio.files import make_folder
from antiphon.benchmarks import runner, scoring, suites
from antiphon.benchmarks.calls import Server
from antiphon.benchmarks.report import as_html, as_json, as_text
from antiphon.benchmarks.runs import Run, write_text
from antiphon.benchmarks.runs.journal import PLAN
from antiphon.benchmarks.suite import Suite
from antiphon.cli.arena import add_arena
from antiphon.cli.commands import settings_from
from antiphon.cli.flags import Commands, Parser, add_flags, command, group
from antiphon.cli.own_server import target
from antiphon.cli.parser import ENGINE_SETTINGS, OWN_SERVER_SETTINGS
from antiphon.cli.synth import add_synth_flags, synth
from antiphon.errors import InputError

log = logging.getLogger(__name__)

_SCORING_SETTINGS = ("device", "threads", "cache_dir")


def run_command(arguments: Sequence[str]) -> None:
    parser = _build_parser(_suites_needed(arguments))
    options, unknown = parser.parse_known_args(arguments)
    if unknown and options.run is not _compare:  # its suite, and so its flags, are known only from the folders
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    options.unknown = unknown
    options.run(options)


def _suites_needed(arguments: Sequence[str]) -> list[str]:
    """Each takes time to import."""
    match arguments:
        case ["run" | "score", name, *_] if name in suites.names():
            return [name]
        case ["compare" | "synth" | "arena", *_]:
            return []
    return suites.names()


def _build_parser(names: Sequence[str]) -> Parser:
    parser = Parser(prog="antiphon bench", description="Replay benchmarks to any Realtime server, and score them.")
    top = parser.add_subparsers(required=True, metavar="COMMAND")
    top.add_parser("list", help="list the suites").set_defaults(run=_list)
    running = group(top, "run", "play a suite and score it; the same command resumes it", "SUITE")
    rescoring = group(top, "score", "score a run again, or the outputs of another system", "SUITE")

    compare = command(top, "compare", "put runs of one suite side by side", _compare, _SCORING_SETTINGS)
    compare.epilog = "After the folders may come the flags for scoring that `antiphon bench score SUITE --help` lists."
    compare.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    _report_flags(compare, "write scores.json and report.html here")

    add_synth_flags(command(top, "synth", "make a spoken set from texts", synth, (*ENGINE_SETTINGS, "threads")))
    add_arena(top)
    for name in names:
        _add_suite(name, running, rescoring)
    return parser


def _add_suite(name: str, running: Commands, rescoring: Commands) -> None:
    kind = suites.named(name)
    run = command(running, name, suites.purpose(name), _run, OWN_SERVER_SETTINGS)
    run.set_defaults(suite=name, url=None, server_turns=False, json=False)
    run.add_argument(
        "--data", type=Path, metavar="DIR", help="the benchmark's data; without it, a synthetic starter set"
    )
    run.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the recordings, results and report")
    run.add_argument("--limit", type=_positive, metavar="N", help="items of each subset, condition or scenario")
    run.add_argument("--calls", type=_positive, metavar="N", help=f"at once (default: {kind.usual_calls})")
    run.add_argument("--seed", type=_whole, default=0, metavar="N", help="for all that is random (default: 0)")
    if kind.needs_server:
        run.add_argument("--url", help="a Realtime server; without it, one is started for this run")
    if kind.commits:
        run.add_argument("--server-turns", action="store_true", help="let the server detect the end of each turn")
    add_flags(run, "options of the suite", kind.flags("options"))
    _scoring_flags(run, kind)

    score = command(rescoring, name, suites.purpose(name), _score, _SCORING_SETTINGS)
    score.set_defaults(suite=name)
    score.add_argument("folder", type=Path, metavar="DIR")
    _report_flags(score, "write scores.json and report.html here (default: DIR, if Antiphon made it)")
    _scoring_flags(score, kind)


def _report_flags(parser: Parser, where: str) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON in place of the tables")
    parser.add_argument("--out", type=Path, metavar="DIR", help=where)


def _scoring_flags(parser: Parser, kind: type[Suite]) -> None:
    add_flags(parser, "scoring", kind.flags("scoring"))
    parser.set_defaults(judge=[])
    if kind.usual_judges:
        text = f"a language model's spec; may be repeated (default: {'; '.join(kind.usual_judges)})"
        parser.add_argument("--judge", action="append", metavar="SPEC", help=text)


def _list(_: Namespace) -> None:
    for name in suites.names():
        print(f"{name:<20}{suites.purpose(name)}")


def _run(options: Namespace) -> None:
    settings, kind = settings_from(options), suites.named(options.suite)
    suite = kind(settings, vars(options), seed=options.seed, limit=options.limit, calls=options.calls)

    async def load() -> runner.Work:
        async with scoring.judges_of(kind, options.judge, settings, suite.seed):  # a wrong spec must not cost a run
            pass
        return await runner.load(options.suite, suite, options.data)

    make_folder(options.out)
    work = asyncio.run(load())
    if kind.needs_server:
        roomy = settings.model_copy(update={"max_calls": 2 * suite.calls})  # a call may begin before the last is freed
        with target(options.url, roomy) as (url, key):
            server = Server(url, key, settings, own=not options.url)
            run = asyncio.run(runner.play(work, server, options.out, server_turns=options.server_turns))
    else:
        run = asyncio.run(runner.play(work, None, options.out))
    _report(options, options.suite, [run], options.out)
    if failed := len(run.failed):
        raise InputError(f"{failed} of {len(run.outcomes)} items failed; the same command tries only those again")


def _score(options: Namespace) -> None:
    name, [run] = scoring.open_runs([options.folder], options.suite)
    if options.out and options.out.resolve() != options.folder.resolve():
        _check_no_run_in(options.out)
    _report(options, name, [run], options.out or (run.folder if run.plan else None))


def _compare(options: Namespace) -> None:
    name, runs = scoring.open_runs(options.folders)
    parser = Parser(prog=f"antiphon bench compare DIR... ({name})", add_help=False)
    _scoring_flags(parser, suites.named(name))
    if options.out:
        _check_no_run_in(options.out)
    _report(parser.parse_args(options.unknown, options), name, runs, options.out)


def _check_no_run_in(out: Path) -> None:
    if (out / PLAN).exists():
        raise InputError(f"--out {out} holds a run, whose own report would be lost; choose a new folder")


def _report(options: Namespace, name: str, runs: Sequence[Run], out: Path | None) -> None:
    if out:
        make_folder(out)
    report = asyncio.run(scoring.score(name, runs, settings_from(options), vars(options), options.judge))
    if out:
        write_text(out / "scores.json", as_json(report) + "\n")
        write_text(out / "report.html", as_html(report))
    print(as_json(report) if options.json else as_text(report))
    if out:
        log.info("report: %s", out / "report.html")


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number")
    return int(text)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)
