"""Settings hold inside another app as they do under `antiphon serve`."""

import pytest
from starlette.applications import Starlette

from antiphon import Agent
from antiphon.errors import InputError


def test_the_folder_for_recordings_is_made(tmp_path):
    Agent(record=tmp_path / "calls").mount(Starlette())
    assert (tmp_path / "calls").is_dir()


def test_recording_all_calls_needs_a_folder():
    with pytest.raises(InputError, match="--record DIR"):
        Agent(record_all=True).mount(Starlette())
