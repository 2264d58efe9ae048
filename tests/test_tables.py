import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from antiphon import tables
from antiphon.errors import InputError
from antiphon.tables import AudioPath, Row, read_table


class Turn(BaseModel):
    file: AudioPath


class Item(Row):
    file: AudioPath
    text: str = ""
    start_s: float | None = None
    spliced: bool = False
    turns: tuple[Turn, ...] = ()


def read(folder, text, name="manifest.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(folder, Item)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('file,text,start_s,spliced,turns\na/1.wav,"Oh, é",0.5,true,"[{""file"": ""b.wav""}]"\n', 2),
        ('\ufeff File ;TEXT;Start S;Spliced;Turns;\r\na\\1.wav;Oh, é;0,5;TRUE;"[{""file"": ""b.wav""}]";\r\n;;;;;', 2),
        ('My "set, 2\n\nfile\ttext\tstart-s\tspliced\tturns\n\na/1.wav\tOh,\xa0é\t.5\tyes\t[{"file": "b.wav"}]', 5),
        ('\n{"File": "a/1.wav", "text": "Oh, é", "start_s": 0.5, "spliced": 1, "turns": [{"file": "b.wav"}]}', 2),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, line):
    [item] = read(tmp_path, text, "manifest.jsonl" if text.endswith("}") else "manifest.csv")
    assert (item.file, item.text, item.start_s, item.spliced) == (tmp_path / "a/1.wav", "Oh, é", 0.5, True)
    assert (item.turns[0].file, item.line_number) == (tmp_path / "b.wav", line)


def test_other_numbers_settle_what_a_comma_means(tmp_path):
    assert [item.start_s for item in read(tmp_path, "file;start_s\na;1,234\nb;0,5")] == [1.234, 0.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file;start_s\na;1,234", "line 2: start_s: '1,234' can be read in two ways; write 1234 or 1.2340"),
        ("file;start_s\na;0,5\nb;1.234", "line 3: start_s: '1.234' can be read in two ways"),
        ('file,text,start_s\na,"two\nlines",1\nb,,nan', "line 4: start_s: .*finite number, not 'nan'"),
        ("file,text\na,Oh, no", "line 2: 3 cells under a header of 2.*put quotes"),
        ('file,text\na,"open\nb,x', "line 2: not CSV"),
        ("file,text,Text\na,b,c", "line 1: 'text' is named twice"),
        ("path,text\na,b", "line 1: the header lacks the column file"),
        ("a.wav,hello", "expected a header with the fields file"),
        ("file,text\n,b", "line 2: file: Field required"),
        ("file,turns\na,b.wav", "line 2: turns: 'b.wav' is not JSON.*write a list as"),
        ("file,turns\na," + "[" * 22 + "]" * 22, "deeper than the limit of 20"),
        ("file,turns\na," + "[" * 100_000, "nested too deeply"),
        ("file\né".encode("cp1252"), "save it as UTF-8"),
        ("file,text\n", "lists nothing"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_what_cannot_be_read_for_sure_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_folder_must_hold_one_manifest_of_a_bounded_size(tmp_path, monkeypatch):
    read(tmp_path, "file\na")
    with pytest.raises(InputError, match="holds both"):
        read(tmp_path, '{"file": "a"}', "manifest.jsonl")
    monkeypatch.setattr(tables, "MAX_MEGABYTES", 1e-6)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(tmp_path / "manifest.csv", Item)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.text("a中 ,;\t\n\"'\\\u2028"), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_text_survives_both_formats(tmp_path_factory, texts, delimiter):
    folder = tmp_path_factory.getbasetemp()
    with (folder / "any.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("text", "file"), *((text, "a") for text in texts)])
    (folder / "any.jsonl").write_text("\n".join(json.dumps({"file": "a", "text": text}) for text in texts))
    for name in ("any.csv", "any.jsonl"):
        assert [item.text for item in read_table(folder / name, Item)] == [text.strip() for text in texts]
