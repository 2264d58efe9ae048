"""What a cell's text means, given the type of its field."""

import json
import re
import reprlib
from collections.abc import Iterable, Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from antiphon.errors import InputError

MAX_NESTING = 20
Record = tuple[int, dict[str, Any]]  # the line on which it starts, and its fields

_WITH_COMMA, _WITH_POINT = re.compile(r"[-+]?\d*,\d+"), re.compile(r"[-+]?\d*\.\d+")
_PERHAPS_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_brief = reprlib.Repr()
_brief.maxstring, _brief.maxlist = 60, 12


def shown(value: object) -> str:
    return _brief.repr(value)


def plain_name(name: str) -> str:
    return "_".join(name.lower().replace("-", " ").split())


def parse_json(text: str) -> Any:
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"not JSON ({error.msg}, column {error.colno})") from error
    except (RecursionError, ValueError) as error:
        raise InputError("nested too deeply, or holds a number that is too long") from error
    level = [value]
    for _ in range(MAX_NESTING):
        level = [inner for outer in level for inner in _children(outer)]
    if any(isinstance(inner, list | dict) for inner in level):
        raise InputError(f"nested deeper than the limit of {MAX_NESTING}")
    return value


def _children(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {}
    for name, value in pairs:
        if name in fields:
            raise InputError(f"{shown(name)} is named twice")
        fields[name] = value
    return fields


class Columns:
    def __init__(self, model: type[BaseModel]) -> None:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        self._keys = {plain_name(key): key for key in fields}
        self.required = [plain_name(key) for key, field in fields.items() if field.is_required()]
        types = {plain_name(key): set(_types(field.annotation)) for key, field in fields.items()}
        self._numbers = {name for name, kinds in types.items() if kinds <= {int, float}}
        self._texts = {name for name, kinds in types.items() if str in kinds}
        self._structures = {name for name, kinds in types.items() if any(map(_is_structure, kinds))}

    @property
    def expected(self) -> str:
        return f"{'the' if self.required else 'some of the'} fields {', '.join(self.required or self._keys)}"

    def known_among(self, names: Iterable[str]) -> int:
        return len(self._keys.keys() & map(plain_name, names))

    def typed(self, records: list[Record]) -> list[Record]:
        """Without the empty fields, and with numbers and structures as the model takes them."""
        numbers = [str(fields[name]).strip() for _, fields in records for name in self._numbers & fields.keys()]
        plain = [number for number in numbers if not _PERHAPS_THOUSANDS.fullmatch(number)]
        commas = any(map(_WITH_COMMA.fullmatch, plain)) and not any(map(_WITH_POINT.fullmatch, plain))
        return [(line, dict(self._fields(line, fields, commas))) for line, fields in records]

    def _fields(self, line: int, fields: dict[str, Any], decimal_commas: bool) -> Iterator[tuple[str, Any]]:
        for name, value in fields.items():
            value = value.replace("\N{NO-BREAK SPACE}", " ").strip() if isinstance(value, str) else value
            try:
                if value in (None, ""):
                    continue
                if name in self._numbers:
                    value = _number(value, decimal_commas)
                elif name in self._structures and isinstance(value, str):
                    value = _structure(value, or_text=name in self._texts)
            except InputError as error:
                raise InputError(f"line {line}: {name}: {shown(value)} {error}") from error
            yield self._keys.get(name, name), value


def _number(value: Any, decimal_commas: bool) -> Any:
    """The file's other numbers settle whether 1,234 has a decimal mark."""
    if isinstance(value, bool):
        raise InputError("is not a number")
    if not isinstance(value, str):
        return value
    if _PERHAPS_THOUSANDS.fullmatch(value) and ("," in value) != decimal_commas:
        whole, fraction = re.split("[.,]", value)
        raise InputError(f"can be read in two ways; write {whole}{fraction} or {whole}.{fraction}0")
    return value.replace(",", ".") if _WITH_COMMA.fullmatch(value) else value


def _structure(text: str, or_text: bool) -> Any:
    if or_text and not text.startswith(("[", "{")):
        return text
    try:
        return parse_json(text)
    except InputError as error:
        raise InputError(f'is {error}; write a list as ["a", "b"] and an object as {{"a": 1}}') from error


def _types(annotation: Any) -> Iterator[Any]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from _types(arguments[0])
    elif origin in (Union, UnionType):
        yield from (kind for argument in arguments for kind in _types(argument))
    elif origin is Literal:
        yield from map(type, arguments)
    elif annotation is not NoneType:
        yield origin or annotation


def _is_structure(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Iterable) and not issubclass(kind, str)  # a model is iterable
