"""Plays a suite's items, some at a time, and keeps what comes of each."""

import asyncio
import datetime
import json
import logging
import sys
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from antiphon.benchmarks.calls import Rig, Server, Unreachable, identity
from antiphon.benchmarks.runs import Item, Journal, Outcome, Plan, Run, System
from antiphon.benchmarks.runs.items import digest
from antiphon.benchmarks.suite import Suite
from antiphon.benchmarks.together import together
from antiphon.errors import InputError, describe
from antiphon.printable import printable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Work:
    name: str
    suite: Suite
    data: Path | None
    items: Sequence[Item]
    not_run: dict[str, str]


async def load(name: str, suite: Suite, data: Path | None) -> Work:
    """Apart from `play`, so that a wrong folder fails before a server is started."""
    if data is not None and not data.exists():
        raise InputError(f"--data {data}: there is no such folder")
    dataset = await suite.load(data)
    if twice := [item_id for item_id, count in Counter(item.id for item in dataset.items).items() if count > 1]:
        raise InputError(f"two items have the id {twice[0]!r}")
    if not dataset.items and not dataset.not_run:
        raise InputError(f"{data or 'the starter set'} has no items for {name}")
    return Work(name, suite, data, suite.choose(dataset.items), dict(dataset.not_run))


async def play(work: Work, server: Server | None, out: Path, *, server_turns: bool = False) -> Run:
    suite = work.suite
    if server is None:
        system = identity.of_settings(suite.settings).model_copy(update={"called": False})
    else:
        system = await server.probe(commits=suite.commits and not server_turns)
    with Journal.open(out, _plan(work, system), work.items) as journal:
        try:
            await _play_the_rest(work, server, out, journal)
        finally:
            suite.export(journal.run)
        return journal.run


async def _play_the_rest(work: Work, server: Server | None, out: Path, journal: Journal) -> None:
    waiting = deque((place, item) for place, item in enumerate(work.items) if not journal.has(item))
    left, writing = Counter(item.group for _, item in waiting), asyncio.Lock()
    if finished := len(work.items) - len(waiting):
        log.info("%d of %d items are already finished", finished, len(work.items))
    if not waiting:
        return

    async def play_in_turn() -> None:
        while waiting:
            place, item = waiting.popleft()
            outcome = await _play(work.suite, item, place, Rig(server, item, out))
            async with writing:
                await asyncio.to_thread(journal.add, outcome)
                left[item.group] -= 1
                if not left[item.group]:
                    await asyncio.to_thread(work.suite.export, journal.run)
            if outcome.error is not None:
                progress.write(printable(f"{item.id} failed: {outcome.error}"), sys.stderr)
            progress.update()

    # A telephone line cannot always say that it is busy.
    at_once = work.suite.items_at_once if server is None or server.system.events else 1
    async with work.suite.prepared():
        with tqdm(desc=work.name, total=len(work.items), initial=finished, unit="item", smoothing=0) as progress:
            await together(play_in_turn() for _ in range(at_once))


async def _play(suite: Suite, item: Item, place: int, rig: Rig) -> Outcome:
    result, error, files = {}, None, await asyncio.to_thread(item.digest_of_files)
    try:
        result = json.loads(json.dumps(await suite.play(item, rig)))
    except Unreachable:
        raise
    except Exception as failure:
        log.debug("the item %r failed", item.id, exc_info=True)
        error = describe(failure)
    return Outcome(
        id=item.id,
        group=item.group,
        facts=dict(item.facts),
        result=result,
        error=error,
        calls=rig.calls,
        lag_ms=max((call.lag_ms for call in rig.calls), default=0),
        place=place,
        files_digest=files,
    )


def _plan(work: Work, system: System) -> Plan:
    suite = work.suite
    return Plan(
        suite=work.name,
        data=None if work.data is None else str(work.data),
        items=len(work.items),
        items_digest=digest([work.data is None, *([item.id, item.group, dict(item.facts)] for item in work.items)]),
        not_run=work.not_run,
        options=suite.options.model_dump(mode="json"),
        seed=suite.seed,
        limit=suite.limit,
        calls=suite.calls,
        system=system,
        versions=identity.versions(),
        started=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
    )
