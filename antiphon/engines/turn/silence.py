"""No turn detector: every turn ends after the same silence."""

from antiphon.engines.kind import Kind, Site


async def _start(site: Site) -> None:
    return None


KIND = Kind("a fixed wait of 500 ms", _start)
