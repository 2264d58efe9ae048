from pathlib import Path

from antiphon.cli import main
from antiphon.server import serving
from antiphon.settings import PRESETS


def test_a_flag_wins_over_a_variable_and_that_over_the_file(monkeypatch):
    chosen = []

    def stop_here(settings):
        chosen.append(settings)
        raise KeyboardInterrupt

    monkeypatch.setattr(serving, "listen", stop_here)
    lines = ["\ufeffport = 1", "max-calls = 1", 'greeting = "Café"', "backchannels = true", 'preset = "quality"']
    Path("a.toml").write_text("\r\n".join(lines), encoding="utf-8")
    for name, value in {"PORT": "2", "MAX_CALLS": "2", "GREETING": "", "API_KEY": "secret"}.items():
        monkeypatch.setenv(f"ANTIPHON_{name}", value)
    assert main(["serve", "--config", "a.toml", "--port", "3", "--no-backchannels"]) == 130
    (settings,) = chosen
    assert (settings.port, settings.max_calls, settings.greeting, settings.host) == (3, 2, "Café", "127.0.0.1")
    assert not settings.backchannels and settings.menu.models[0].source == PRESETS["quality"]
    assert settings.api_key.get_secret_value() == "secret" and "secret" not in repr(settings)
