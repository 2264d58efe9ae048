"""The cache of converted models."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from huggingface_hub.utils import filter_repo_objects

from antiphon.engines.models import making
from antiphon.engines.models.store import Recipe, prepare
from antiphon.errors import ModelError

pytestmark = pytest.mark.usefixtures("toys")

ON_THE_HUB = Recipe("maker/toy", "maker/toy", ("weights",), "toys:convert", 1)


@pytest.fixture
def source(tmp_path):
    (folder := tmp_path / "toy").mkdir()
    (folder / "weights").write_text("one")
    return folder


@pytest.fixture
def recipe(source):
    return replace(ON_THE_HUB, name=str(source))


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def downloads(monkeypatch, source, tmp_path):
    """The hub is out of reach, and its own cache holds one model."""
    folder, commit = tmp_path / "hub" / "models--maker--toy", "0" * 40
    shutil.copytree(source, folder / "snapshots" / commit)
    (folder / "refs").mkdir()
    (folder / "refs" / "main").write_text(commit)
    monkeypatch.setenv("HF_HUB_CACHE", str(folder.parent))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return folder


def test_two_runs_at_once_make_one_entry_which_then_needs_no_hub(cache, downloads):
    with ThreadPoolExecutor() as pool:
        (entry,) = set(pool.map(prepare, [ON_THE_HUB] * 2, [cache] * 2))
    shutil.rmtree(downloads)
    assert prepare(ON_THE_HUB, cache) == entry and (entry / "whole").read_text() == "one"


def test_changed_files_or_a_new_converter_convert_again(recipe, source, cache):
    first = prepare(recipe, cache)
    assert prepare(replace(recipe, version=2), cache) != first
    (source / "weights").write_text("two")
    os.utime(source / "weights", (1, 1))
    assert (prepare(recipe, cache) / "whole").read_text() == "two"


@pytest.mark.parametrize(("mishap", "cause"), [("raise", "bad weights$"), ("die", "killed")])
def test_a_failed_conversion_leaves_nothing_and_the_next_succeeds(recipe, cache, monkeypatch, mishap, cause):
    monkeypatch.setenv("MISHAP", mishap)
    with pytest.raises(ModelError, match=cause):
        prepare(recipe, cache)
    assert not list(cache.glob("*/"))
    monkeypatch.delenv("MISHAP")
    assert (prepare(recipe, cache) / "whole").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_takes_its_converter_with_it_and_the_next_succeeds(recipe, cache, how):
    program = f"""
import signal
from antiphon.engines.models import making
from antiphon.engines.models.store import *
signal.signal(signal.SIGINT, signal.default_int_handler)
prepare({recipe!r}, Path({str(cache)!r}))
"""
    run = subprocess.Popen([sys.executable, "-c", program], env=os.environ | {"MISHAP": "hang"}, stderr=subprocess.PIPE)
    while not list(cache.glob("*/half")):
        assert run.poll() is None
        time.sleep(0.01)
    run.send_signal(how)
    run.communicate(timeout=30)  # the converter holds the same pipe, so this waits for it too
    assert all(folder.suffix == ".partial" for folder in cache.glob("*/"))
    entry = prepare(recipe, cache)
    assert list(cache.glob("*/")) == [entry] and (entry / "whole").exists()


@pytest.mark.parametrize("name", ["maker/missing", "x" * 300], ids=["missing", "too long"])
def test_a_missing_model_is_one_line_that_names_it(cache, name):
    with pytest.raises(ModelError, match=rf"^cannot prepare the model {name}: .+\Z"):
        prepare(replace(ON_THE_HUB, name=name, repository=name), cache)


def test_a_folder_that_lacks_a_file_is_told_which(recipe, cache):
    with pytest.raises(ModelError, match=r"the folder has no config\.json"):
        prepare(replace(recipe, files=("weights", "config.json")), cache)


def test_a_second_copy_of_the_weights_is_not_downloaded(monkeypatch):
    wanted, fetched = ["model.safetensors", "model-00001-of-00002.safetensors"], []

    def download(repository, **patterns):
        fetched.extend(filter_repo_objects([*wanted, "model.fp32-00001-of-00002.safetensors"], **patterns))
        return "."

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    making._download("maker/toy", ["model*.safetensors"])
    assert fetched == wanted
