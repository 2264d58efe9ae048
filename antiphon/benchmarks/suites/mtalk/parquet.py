"""The hub's Parquet files. Audio stays in them until it is needed."""

import contextlib
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from antiphon.audio import Audio
from antiphon.errors import InputError, describe


def rows_of(path: Path, needed: Sequence[str], optional: Sequence[str]) -> list[dict[str, Any]]:
    with _opened(path) as file:
        names = file.schema_arrow.names
        if missing := [name for name in (*needed, "audio") if name not in names]:
            raise InputError(f"{path}: expected the column {missing[0]!r}")
        return list(file.read([name for name in (*needed, *optional) if name in names]).to_pylist())


def audio_at(path: Path, row: int) -> Audio:
    """A cell holds the bytes of a file, as the `datasets` library stores audio, or else the samples."""
    with _opened(path) as file:
        group, place = 0, row
        while place >= (size := file.metadata.row_group(group).num_rows):
            group, place = group + 1, place - size
        match file.read_row_group(group, ["audio"])["audio"][place].as_py():
            case {"bytes": bytes(encoded)}:
                samples, rate = soundfile.read(io.BytesIO(encoded), dtype="float32", always_2d=True)
                return Audio(samples.mean(axis=1), rate)
            case {"array": [_, *_] as samples, "sampling_rate": int(rate)}:
                return Audio(np.array(samples, np.float32), rate)
        raise InputError(f"{path}, row {row + 1}: it has no audio")


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        import pyarrow.parquet
    except ModuleNotFoundError as error:
        raise InputError(f'{path}: reading Parquet needs pyarrow: pip install ".[parquet]"') from error
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            yield file
    except (OSError, pyarrow.ArrowException, soundfile.SoundFileError) as error:
        raise InputError(f"{path}: cannot be read ({describe(error)})") from error
