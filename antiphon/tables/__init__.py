"""The one reader of manifests: JSON Lines or CSV in, validated rows out.

class Question(Row):
    file: AudioPath
    text: str = ""

for question in read_table(folder, Question): ...
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
)

from antiphon.errors import InputError
from antiphon.tables.cells import Columns, shown
from antiphon.tables.formats import csv_records, json_records

MAX_MEGABYTES = 100
MANIFESTS = ("manifest.jsonl", "manifest.csv")
_JSON_LINES, _CSV = (".jsonl", ".ndjson"), (".csv", ".tsv")
SUFFIXES = _JSON_LINES + _CSV


def _beside_manifest(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path):
        raise ValueError("a file name cannot hold a null character")
    return Path((info.context or {}).get("folder", ""), str(path).replace("\\", "/"))


# Relative to the manifest, at any depth of a row. The file is not opened, so that a bad one fails its own item alone.
AudioPath = Annotated[Path, AfterValidator(_beside_manifest)]
# For a label, as in `Annotated[Literal["user", "agent"], ANY_CASE]`.
ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Row(BaseModel):
    """Subclasses declare the columns. Others are ignored, and an empty cell takes its field's default."""

    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    _manifest: Path = Path()
    _line: int = 0

    @property
    def line_number(self) -> int:
        return self._line

    @property
    def place(self) -> str:
        """To begin a message with."""
        return f"{self._manifest}, line {self._line}"

    @classmethod
    def at(cls, manifest: Path, line: int, fields: Mapping[str, Any]) -> Self:
        try:
            row = cls.model_validate(fields, context={"folder": manifest.parent})
        except ValidationError as error:
            problem = error.errors()[0]
            field, cause = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
            found = "" if problem["type"] == "missing" or not field else f", not {shown(problem['input'])}"
            raise InputError(f"{manifest}, line {line}: {field and f'{field}: '}{cause}{found}") from error
        row._manifest, row._line = manifest, line
        return row


R = TypeVar("R", bound=Row)
T = TypeVar("T")


def read_table(path: Path, model: type[R]) -> list[R]:
    """The rows of a manifest, or of the one in a folder, in order. There is at least one."""
    columns = Columns(model)
    path = _manifest_in(path, columns) if path.is_dir() else path
    if path.exists() and path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: expected a folder, or a file that ends in one of {', '.join(SUFFIXES)}")
    text = read_text(path)
    try:
        records = columns.typed(list(csv_records(text, columns) if path.suffix.lower() in _CSV else json_records(text)))
    except InputError as error:
        raise InputError(f"{path}, {error}") from error
    if not records:
        raise InputError(f"{path}: lists nothing")
    return [model.at(path, line, fields) for line, fields in records]


def read_json(path: Path, shape: type[T]) -> T:
    """A file of a published layout. An error names the place in it, as in `[0].turns[2].text`."""
    try:
        return TypeAdapter(shape).validate_json(read_text(path))
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
        cause = problem["msg"].removeprefix("Value error, ")
        raise InputError(": ".join(filter(None, [str(path), place.removeprefix("."), cause]))) from error


def read_text(path: Path) -> str:
    """With every line ending as a line feed."""
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise InputError(f"{path}: larger than the limit of {MAX_MEGABYTES} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{path}: not UTF-8 text; save it as UTF-8 (in a spreadsheet, "CSV UTF-8")') from error


def _manifest_in(folder: Path, columns: Columns) -> Path:
    found = [folder / name for name in MANIFESTS if (folder / name).exists()]
    if not found:
        raise InputError(f"{folder}: expected {' or '.join(MANIFESTS)} in it, with {columns.expected}")
    if len(found) > 1:
        raise InputError(f"{folder}: holds both {' and '.join(MANIFESTS)}; name the one to read")
    return found[0]
