"""`antiphon engines`: the kinds of engine, and what each needs."""

from argparse import Namespace
from typing import get_args

from antiphon.engines import catalogue
from antiphon.engines.kind import Kind, Stage
from antiphon.errors import InputError


def list_engines(_: Namespace) -> None:
    print("A spec is KIND:SOURCE,OPTION=VALUE,... A hub name, a path or a URL alone takes the usual kind for it.")
    print("Repeat --asr, --llm, --tts or --e2e to let clients choose; the option name= says by what name.")
    for stage in get_args(Stage):
        print(f"\n--{stage}")
        for name, place in catalogue.kinds(stage).items():
            try:
                first, *rest = _describe(catalogue.load_kind(place))
            except InputError as error:
                first, rest = str(error), []
            print(f"  {name:<16}{first}", *(f"{'':18}{line}" for line in rest), sep="\n")


def _describe(kind: Kind) -> list[str]:
    lines = [kind.summary]
    if kind.takes:
        usual = f" (default: {kind.default})" if kind.default else " (optional)" if kind.default == "" else ""
        lines.append(f"source: {kind.takes}{usual}")
    if kind.options:
        lines.append(f"options: {', '.join(kind.options)}")
    if remedy := catalogue.lacks(kind):
        lines.append(f"not installed: {remedy}")
    return lines
