from pathlib import Path

import pytest


@pytest.fixture
def toys(monkeypatch):
    """Lets child processes import toys.py."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
