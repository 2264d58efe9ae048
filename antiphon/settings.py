"""Every setting, declared once. A flag wins over an ANTIPHON_* variable, and that over the TOML file."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from antiphon.dialogue.options import SPOKEN_STYLE, Eagerness, Options
from antiphon.engines.catalogue import Choice
from antiphon.errors import InputError

PRESETS = {"fast": "HuggingFaceTB/SmolLM2-360M-Instruct", "quality": "HuggingFaceTB/SmolLM2-1.7B-Instruct"}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ANTIPHON_", env_ignore_empty=True, frozen=True, allow_inf_nan=False)

    host: str = Field("127.0.0.1", description="address to listen on; beyond loopback, an API key is required")
    port: int = Field(8000, ge=0, le=65535, description="port to listen on; 0 takes a free one")
    api_key: SecretStr | None = Field(None, min_length=1, description="key that clients must present")
    max_calls: int = Field(8, ge=1, description="calls at once; one more is refused")

    preset: Literal["fast", "quality"] = Field("fast", description="quality takes the 1.7B language model")
    asr: str = Field("openai/whisper-base", min_length=1, description="Whisper model: a hub name or a folder")
    turn: str = Field("head", description="end-of-turn engine: head[:PATH], smart-turn[:PATH] or silence")
    llm: str | None = Field(None, description="language model in place of the preset's: a hub name or a folder")
    tts: str = Field(
        "en_US-ljspeech-medium", min_length=1, description="Piper voice: its name, or a path to its .onnx file"
    )
    cache_dir: Path = Field(platformdirs.user_cache_path("antiphon"), description="where converted models are kept")
    threads: int | None = Field(None, ge=1, description="threads for the models; by default one a core, up to 8")
    history_tokens: int = Field(1500, ge=100, description="how much of the conversation the language model sees")

    instructions: str = Field(SPOKEN_STYLE, description="what the agent is told, unless the client sends its own")
    greeting: str = Field("", description="words with which the agent opens each call")
    check_in_after_s: float | None = Field(None, gt=0, description="seconds of silence before the agent checks in")
    check_in: str = Field(Options.check_in, min_length=1, description="what it then says")
    eagerness: Eagerness = Field("auto", description="how soon a pause is taken for the end of a turn")
    backchannels: bool = Field(False, description='say "right" or "okay" in the pauses of a long turn')
    lead_ms: int | None = Field(
        None, ge=40, le=2000, description="audio sent ahead of playback; by default 80 on loopback and 220 elsewhere"
    )

    record: Path | None = Field(None, description="folder in which to store each call whose client gave consent")
    record_all: bool = Field(False, description="with --record, store every call, with or without consent")

    @property
    def engines(self) -> Choice:
        llm = self.llm or PRESETS[self.preset]
        cache = Path(os.path.expanduser(self.cache_dir))  # noqa: PTH111 - pathlib's raises for an unknown user
        return Choice(self.asr, self.turn, llm, self.tts, self.history_tokens, cache)


def load(flags: Mapping[str, Any], file: Path | None) -> Settings:
    try:
        return Settings(**{**_read(file), **EnvSettingsSource(Settings)(), **flags})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"setting {problem['loc'][0]}: {problem['msg']}") from None


def _read(file: Path | None) -> dict[str, Any]:
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file else {}
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{file}: not TOML in UTF-8: {error}") from error
    settings = {name.lower().replace("-", "_"): value for name, value in table.items()}
    if unknown := settings.keys() - Settings.model_fields.keys():
        raise InputError(f"{file}: there is no setting {min(unknown)!r}")
    return settings
