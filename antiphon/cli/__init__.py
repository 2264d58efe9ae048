"""The `antiphon` command."""

import asyncio
import io
import logging
import sys
from collections.abc import Sequence

from antiphon.errors import AntiphonError


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("antiphon").setLevel(logging.INFO)
    try:
        from antiphon.cli.parser import build_parser  # slow enough for Ctrl-C to land in it

        options = build_parser().parse_args(arguments)
        options.run(options)
    except AntiphonError as error:
        print(f"antiphon: {error}", file=sys.stderr)
        return 1
    except (KeyboardInterrupt, asyncio.CancelledError):
        return 130
    return 0
