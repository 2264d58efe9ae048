"""The `antiphon` command."""

import asyncio
import io
import sys
from collections.abc import Sequence

from antiphon.errors import AntiphonError


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    try:
        from antiphon.cli.parser import build_parser  # slow enough for Ctrl-C to land in it
        from antiphon.settings import log_to_terminal

        log_to_terminal()
        options = build_parser().parse_args(arguments)
        options.run(options)
    except AntiphonError as error:
        print(f"antiphon: {error}", file=sys.stderr)
        return 1
    except (KeyboardInterrupt, asyncio.CancelledError):
        return 130
    return 0
