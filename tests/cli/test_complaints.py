"""Each mistake gets one line that names its cause."""

import socket
from pathlib import Path

import pytest

from antiphon.cli import main


@pytest.fixture
def complaint(capsys):
    def run(command):
        assert main(command.split()) == 1
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("serve --port 70000", "setting port"),
        ("serve --max-calls many", "setting max_calls"),
        ("serve --check-in-after-s inf", "setting check_in_after_s"),
        ("serve --public-url https://voice.example", "needs an API key"),
        ("serve --tls-cert missing.pem", "--tls-cert"),
        ("serve --allow-origin *", "setting allow_origin"),
        ("serve --api-key=", "setting api_key"),
        ("serve --config missing.toml", "missing.toml: No such file"),
        ("serve --config .", "Is a directory"),
        ("serve --port 0 --turn guess", "unknown turn engine 'guess'"),
        ("models pull --asr wisper", "whisper, faster-whisper, transformers, openai"),
        ("models pull --tts piper,voise=x", "no option 'voise'"),
        ("models pull --llm openai", "--llm openai:..."),
        ("models pull --llm a/x --llm b/x", "two engines are named 'x'"),
        ("models pull --language xx", "choose one for xx with --tts"),
        ("models pull --language Klingon!", "setting language"),
        ("models pull --asr=", "setting asr"),
        ("models pull --asr . --cache-dir cache", "has no model*.safetensors"),
        ("models pull --asr . --cache-dir ~nobody-at-all/cache", "has no model*.safetensors"),
        ("replay", "give an audio file"),
        ("replay missing.wav", "missing.wav"),
    ],
)
def test_a_bad_command(complaint, command, cause):
    assert cause in complaint(command)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"prot = 1", "a.toml: there is no setting 'prot'"),
        (b"_env_file = 1", "no setting '_env_file'"),
        (b'preset = "best"', "'fast' or 'quality'"),
        (b"port = ", "line 1"),
        ("port = 1".encode("utf-16"), "not TOML in UTF-8"),
    ],
)
def test_a_bad_file(complaint, content, cause):
    Path("a.toml").write_bytes(content + b"\n")
    assert cause in complaint("serve --config a.toml")


def test_a_bad_variable(complaint, monkeypatch):
    monkeypatch.setenv("ANTIPHON_LEAD_MS", "1")
    assert "setting lead_ms" in complaint("serve")


def test_a_taken_port(complaint):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"127.0.0.1:{port}: Address already in use" in complaint(f"serve --port {port}")


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "voice.example"])
def test_listening_beyond_loopback_with_no_key_is_refused_before_binding(complaint, monkeypatch, host):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it went on to bind"))
    assert "needs an API key" in complaint(f"serve --host={host}")
