"""Runs the chosen scenarios one after another, and reports them."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from antiphon.audio import Audio
from antiphon.audio.files import make_folder
from antiphon.audio.manifest import Clip, read_manifest
from antiphon.benchmarks.turns.scenarios import BY_NAME, SCENARIOS, sample
from antiphon.benchmarks.turns.starter import starter_clips
from antiphon.benchmarks.turns.trial import Result, Rig, ms
from antiphon.clients.connection import RATE
from antiphon.errors import InputError

_FORMAT_VERSION = 1
_TOLERATED_LAG_MS = 60


async def run_turns(
    url: str,
    *,
    key: str | None,
    data: Path | None,
    out: Path,
    scenarios: list[str] | None,
    limit: int | None,
    synthesise: Callable[[Sequence[str]], list[Audio]],
) -> None:
    """Print a table and write `out/turns.json`. `synthesise` speaks the starter set, if there is no `data`."""
    names = list(dict.fromkeys(scenarios or SCENARIOS))
    if unknown := [name for name in names if name not in BY_NAME]:
        raise InputError(f"no scenario is called {unknown[0]!r}; choose from {', '.join(SCENARIOS)}")
    if limit is not None and limit < 1:
        raise InputError(f"the limit must be at least 1 clip, not {limit}")
    make_folder(out)
    clips = await asyncio.to_thread(starter_clips, synthesise) if data is None else read_manifest(data)
    clips = [replace(clip, audio=clip.audio.resampled(RATE)) for clip in clips]
    outcomes: dict[str, Result] = {}
    source = "synthetic starter set" if data is None else str(data)
    report = {"format_version": _FORMAT_VERSION, "data": source, "scenarios": outcomes}
    for name in names:
        outcomes[name] = await _run_scenario(name, url, key, clips, limit)
        _save(report, out / "turns.json")
    print(f"clips: {source}", *_table(outcomes), f"results: {out / 'turns.json'}", sep="\n")


async def _run_scenario(name: str, url: str, key: str | None, clips: list[Clip], limit: int | None) -> Result:
    scenario = BY_NAME[name]
    chosen = scenario.choose(clips, limit or scenario.default_clips)
    if not chosen:
        return {"run": False}
    # Reversed, so that a question is seldom interrupted by itself.
    rig = Rig(url, key, scenario.conditions, openers=sample("question", clips, len(clips))[::-1])
    results = []
    with tqdm(total=len(chosen), desc=name, unit="clip") as progress:
        async for result in scenario.run(rig, chosen):
            results.append(result)
            progress.update()
    summary = {"clips": len(results), **scenario.summarise(results)}
    return {"run": True, "summary": summary, "client_lag_ms": ms(rig.worst_lag_s), "items": results}


def _save(report: Result, path: Path) -> None:
    draft = path.with_suffix(".partial")
    try:
        draft.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _table(outcomes: dict[str, Result]) -> list[str]:
    rows, warnings = [f"{'scenario':<14}{'measure':<18}{'value':>6}"], []
    for name, outcome in outcomes.items():
        if not outcome["run"]:
            rows.append(f"{name:<14}not run: no clips of the kinds that it needs")
            continue
        for position, (measure, value) in enumerate(outcome["summary"].items()):
            rows.append(f"{'' if position else name:<14}{measure:<18}{'-' if value is None else value:>6}")
        if (lag_ms := outcome["client_lag_ms"]) > _TOLERATED_LAG_MS:
            warnings.append(f"warning: in {name} the client fell {lag_ms} ms behind the wall clock; times may be off")
    return rows + warnings
