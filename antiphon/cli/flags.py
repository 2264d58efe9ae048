"""Commands whose flags come from the fields of a model."""

import argparse
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from antiphon.settings import Settings

Parser = argparse.ArgumentParser
Commands: TypeAlias = "argparse._SubParsersAction[Parser]"


def group(parent: Commands, name: str, purpose: str, metavar: str = "COMMAND") -> Commands:
    return parent.add_parser(name, help=purpose, description=purpose).add_subparsers(required=True, metavar=metavar)


def command(
    parent: Commands, name: str, purpose: str, run: Callable[[argparse.Namespace], None], settings: Collection[str]
) -> Parser:
    parser = parent.add_parser(name, help=purpose.replace("%", "%%"), description=purpose)
    parser.set_defaults(run=run)
    flags = parser.add_argument_group("settings", "Each can also be an ANTIPHON_* variable, or a key in the TOML file.")
    flags.add_argument("--config", type=Path, metavar="FILE", help="a TOML file of settings")
    for setting, field in Settings.model_fields.items():
        if setting in settings:
            _add_flag(flags, setting, field, "SPEC")
    return parser


def add_flags(parser: Parser, title: str, model: type[BaseModel]) -> None:
    """A flag that is not given is absent from the result, so that the model's own default applies."""
    flags = parser.add_argument_group(title)
    for name, field in model.model_fields.items():
        _add_flag(flags, name, field, None)


def _add_flag(flags: "argparse._ArgumentGroup", name: str, field: FieldInfo, each: str | None) -> None:
    """`each` names one value of a flag that may be repeated."""
    several = get_origin(field.annotation) is tuple
    usual = None if field.is_required() else "; ".join(map(str, field.default)) if several else field.default
    default = "" if usual in (None, "") else f" (default: {usual})"
    how: dict[str, Any] = {"action": "append", "metavar": each} if several else {}
    kind = get_args(field.annotation)[0] if several else field.annotation
    if kind is bool:
        how = {"action": argparse.BooleanOptionalAction}
    elif get_origin(kind) is Literal:
        how |= {"choices": get_args(kind), "type": type(get_args(kind)[0])}
    text = f"{field.description}{default}".replace("%", "%%")
    flags.add_argument(f"--{name.replace('_', '-')}", default=argparse.SUPPRESS, help=text, **how)
