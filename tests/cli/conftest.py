import os

import pytest


@pytest.fixture(autouse=True)
def clean_slate(monkeypatch, tmp_path):
    for name in os.environ:
        if name.startswith("ANTIPHON_"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
