"""Any file gives its contents or an `InputError` that names it."""

import json

import pytest
from hypothesis import example
from hypothesis import strategies as st

from antiphon import settings
from antiphon.audio.manifest import list_clips
from antiphon.errors import InputError
from antiphon.metrics import ratings, sources
from antiphon.metrics.report import as_html, as_json, as_text, measure
from antiphon.timeline import ENTRY
from tests.fuzz.spoiling import fuzz, garbled, one_spoilt
from tests.metrics.material import CALL

RTTM = "SPEAKER a 1 0.5 1.25 <NA> <NA> ann <NA> <NA>\n;; remark\nSPEAKER a 1 2 3 <NA> <NA> bob <NA> <NA>\n"
CLIP = {"file": "a.wav", "kind": "question", "start": 0.5, "pauses": [[1, 2]], "spliced": True, "text": "Hi"}
TABLES = ['file,kind,start,pauses,text\na.wav,question,0.5,"[[1, 2]]",Hi\n', "Clips\nfile;kind;end\na.wav;stop;1,5\n"]
RATING = {"call": "ab-1", "item": "item_0a", "question": "relevance", "score": 3, "format": 1}
SETTINGS = 'port = 8000\nlanguage = "pt-BR"\ndrain-s = 1.5\ntrusted_proxy = ["10.0.0.0/8"]\nrecord = "calls"\n'


def lines_of(values):
    return one_spoilt(values).map(lambda lines: "\n".join([*lines, ""]).encode())


@pytest.fixture(scope="module")
def reading(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def reading(name, data, read):
        (folder / name).write_bytes(data)
        try:
            return read(folder / name)
        except InputError as error:
            assert name in str(error) or str(error).startswith("setting ")
            return []

    return reading


def analyse(path):
    (read,) = sources.find([path])
    for recording in read():
        report = measure(recording)
        json.loads(as_json(report).encode(), parse_constant=pytest.fail)
        assert as_text(report).encode() and as_html([(recording, report)]).encode()


@fuzz(60, garbled(RTTM))
def test_rttm(reading, data):
    reading("a.rttm", data, analyse)


@fuzz(80, lines_of([ENTRY.dump_python(entry, mode="json") for entry in CALL]))
def test_timelines(reading, data):
    reading("a.jsonl", data, analyse)


@fuzz(40, lines_of([RATING, RATING | {"score": 1}]))
def test_a_damaged_rating_costs_no_other(reading, data):
    if read := reading("a.ratings", data, ratings.read):
        assert read[0] and all(ratings.WORST <= rating.score <= ratings.BEST for rating in read[0])


@fuzz(80, st.tuples(st.just("a.csv"), garbled(*TABLES)) | st.tuples(st.just("a.jsonl"), lines_of([CLIP])))
def test_tables(reading, file):
    for listing in reading(*file, list_clips):
        with pytest.raises(InputError, match=r"line \d"):  # there is no such audio
            listing.load()


@fuzz(30, garbled(SETTINGS))
@example(b"port = " + b"[" * 5000)
@example(b"port = " + b"9" * 5000)
def test_settings(reading, data):
    reading("a.toml", data, lambda path: settings.load({}, path))
