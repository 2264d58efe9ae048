"""The loaded engines, shared by all calls. The defaults stay; the others come on demand and go when memory is short."""

import asyncio
import contextlib
import functools
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from antiphon.engines import Engines
from antiphon.engines.kind import Machine, Site, Spec
from antiphon.engines.menu import Menu, Order, Wishes
from antiphon.engines.models.store import prepare
from antiphon.engines.worker import MAX_THREADS, Remote, Worker
from antiphon.errors import AntiphonError, ModelError, describe

log = logging.getLogger(__name__)

LOAD_DEADLINE_S = 300.0  # on demand, where every later load waits behind it

_Key = tuple[str, str]


@dataclass(frozen=True)
class Lease:
    """Its engines stay loaded until it is released. Releasing it again does nothing."""

    order: Order
    engines: Engines
    release: Callable[[], None]


@dataclass
class _Loaded:
    engine: Any = None
    exits: contextlib.AsyncExitStack = field(default_factory=contextlib.AsyncExitStack)
    worker: Worker | None = None  # its own, so that it loads while other calls go on, and takes its memory with it

    @property
    def megabytes(self) -> float:
        return self.worker.megabytes if self.worker else 0.0


class Pool:
    def __init__(self, menu: Menu, machine: Machine, language: str, budget_mb: float = float("inf")) -> None:
        self.menu, self.defaults = menu, menu.order(Wishes(language=language))
        self._machine, self._budget_mb = machine, budget_mb
        self._shared = _new_worker(machine, embedded=True)  # for the defaults: one queue for the cores
        self._loaded: dict[_Key, _Loaded] = {}  # the one that was wanted longest ago first
        self._users = Counter(map(_key, self.defaults.specs))
        self._last_size_mb: dict[_Key, float] = {}
        self._loading: dict[_Key, asyncio.Task[None]] = {}
        self._one_at_a_time = asyncio.Lock()

    async def __aenter__(self) -> Self:
        try:
            for spec in self.defaults.specs:
                shared = self._shared if spec.kind.embedded and spec not in self.defaults.voices.values() else None
                self._loaded[_key(spec)] = await _start(spec, self._machine, self.menu.specs, shared)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._loading.values():
            task.cancel()
        await asyncio.gather(*self._loading.values(), return_exceptions=True)
        for key in list(self._loaded):
            await self._unload(key)
        await self._shared.aclose()

    @property
    def megabytes(self) -> float:
        return self._shared.megabytes + sum(loaded.megabytes for loaded in self._loaded.values())

    @property
    def healthy(self) -> bool:
        """False while a worker of the default engines is being replaced."""
        own = (loaded.worker for spec in self.defaults.specs if (loaded := self._loaded.get(_key(spec))))
        return not any(worker and worker.restarting for worker in (self._shared, *own))

    def is_loaded(self, spec: Spec) -> bool:
        return _key(spec) in self._loaded

    async def lease(self, order: Order, on_loading: Callable[[Spec], None] = lambda _: None) -> Lease:
        keys = [_key(spec) for spec in order.specs]
        self._users.update(keys)
        try:
            for key, spec in zip(keys, order.specs, strict=True):
                if key not in self._loaded:
                    on_loading(spec)
                    await self._load_once(spec)
                self._loaded[key] = self._loaded.pop(key)
        except BaseException:
            self._users.subtract(keys)
            raise
        vad, asr, turn, model, tts, *voices = (self._loaded[key].engine for key in keys)
        engines = Engines(vad, asr, turn, model, tts, dict(zip(order.voices, voices, strict=True)))
        return Lease(order, engines, functools.cache(lambda: self._users.subtract(keys)))

    async def _load_once(self, spec: Spec) -> None:
        """Calls that want the same engine wait for one load, which goes on if they hang up."""
        if (key := _key(spec)) not in self._loading or self._loading[key].done():
            self._loading[key] = asyncio.create_task(self._load(spec))
        await asyncio.shield(self._loading[key])

    async def _load(self, spec: Spec) -> None:
        async with self._one_at_a_time:
            key = _key(spec)
            if await self._make_room(self._last_size_mb.get(key, 0)):
                try:
                    async with asyncio.timeout(LOAD_DEADLINE_S):
                        loaded = await _start(spec, self._machine, self.menu.specs)
                except Exception as error:  # its cause may name a folder or an address, which no client is told
                    log.error("Loading %s failed: %s", spec.name, describe(error))
                    raise ModelError(f"the engine {spec.name} did not start; the server's log says why") from error
                self._last_size_mb[key] = loaded.megabytes
                if await self._make_room(loaded.megabytes):
                    self._loaded[key] = loaded
                    return
                await loaded.exits.aclose()
            raise ModelError(f"{spec.name} does not fit in {self._budget_mb:.0f} MB beside the engines in use")

    async def _make_room(self, needed_mb: float) -> bool:
        while needed_mb and self.megabytes + needed_mb > self._budget_mb:
            idle = [key for key, loaded in self._loaded.items() if loaded.worker and not self._users[key]]
            if not idle or self.megabytes - sum(self._loaded[k].megabytes for k in idle) + needed_mb > self._budget_mb:
                return False
            log.info("Unloading %s to make room", idle[0][1])
            await self._unload(idle[0])
        return True

    async def _unload(self, key: _Key) -> None:
        await self._loaded.pop(key).exits.aclose()


def fetch(specs: Sequence[Spec], cache: Path) -> None:
    """Download and convert whatever the cache lacks."""
    for spec in specs:
        _folder(spec, cache)


@contextlib.asynccontextmanager
async def alone(spec: Spec, machine: Machine, neighbours: Sequence[Spec] = ()) -> AsyncIterator[Any]:
    """One engine, outside any server."""
    loaded = await _start(spec, machine, neighbours)
    async with loaded.exits:
        yield loaded.engine


def _key(spec: Spec) -> _Key:
    return spec.stage, spec.name


def _new_worker(machine: Machine, *, embedded: bool) -> Worker:
    return Worker(min(machine.threads, MAX_THREADS), machine.cores) if embedded else Worker(machine.threads)


def _folder(spec: Spec, cache: Path) -> Path:
    return prepare(spec.kind.recipe(spec.source), cache) if spec.kind.recipe else Path(spec.source)


async def _start(spec: Spec, machine: Machine, neighbours: Sequence[Spec], shared: Worker | None = None) -> _Loaded:
    loaded = _Loaded()

    async def host(factory: str, *arguments: Any) -> Remote:
        if (worker := shared or loaded.worker) is None:
            worker = loaded.worker = _new_worker(machine, embedded=spec.kind.embedded)
            loaded.exits.push_async_callback(worker.aclose)
        return await worker.load(spec.stage, factory, *arguments)

    try:
        folder = await asyncio.to_thread(_folder, spec, machine.cache) if spec.kind.recipe else Path(spec.source)
        try:
            loaded.engine = await spec.kind.start(Site(spec, machine, folder, host, loaded.exits, neighbours))
        except (AntiphonError, OSError) as error:
            raise ModelError(f"cannot start the {spec.stage} engine {spec.name}: {describe(error)}") from error
    except BaseException:
        await loaded.exits.aclose()
        raise
    return loaded
