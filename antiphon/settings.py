"""Every setting, declared once. A flag wins over an ANTIPHON_* variable, and that over the TOML file."""

import ipaddress
import logging
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
import psutil
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from antiphon.dialogue.options import SPOKEN_STYLE, Eagerness, Options
from antiphon.engines.kind import Device, Machine, Spec
from antiphon.engines.menu import Menu
from antiphon.engines.tts.piper import voice_for
from antiphon.engines.worker import usable_cores, usual_threads
from antiphon.errors import InputError
from antiphon.languages import ENGLISH, PATTERN, code_of
from antiphon.metrics.ratings import USUAL_QUESTIONS

PRESETS = {"fast": "HuggingFaceTB/SmolLM2-360M-Instruct", "quality": "HuggingFaceTB/SmolLM2-1.7B-Instruct"}
CALLS_PER_CORE = 4  # with models on this machine
CALLS_PER_GATEWAY = 50  # what one event loop carries

# A repeated flag, a list, or one text with a line for each.
Several = Annotated[
    tuple[Annotated[str, Field(min_length=1)], ...],
    NoDecode,
    BeforeValidator(lambda value: value.strip().splitlines() if isinstance(value, str) else value),
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ANTIPHON_", env_ignore_empty=True, frozen=True, allow_inf_nan=False)

    host: str = Field("127.0.0.1", description="address to listen on; beyond loopback, an API key is required")
    port: int = Field(8000, ge=0, le=65535, description="port to listen on; 0 takes a free one")
    api_key: SecretStr | None = Field(None, min_length=1, description="key that clients must present")
    max_calls: int | None = Field(
        None, ge=1, description="calls at once; by default 4 a core with local models, and otherwise or at most 50"
    )
    max_call_s: float = Field(7200, gt=0, description="seconds after which a call is ended")
    max_idle_s: float = Field(900, gt=0, description="seconds for which a WebSocket's client may send nothing")
    drain_s: float = Field(600, ge=0, description="seconds for which running calls may go on after SIGTERM")
    tls_cert: Path | None = Field(None, description="certificate chain in PEM, to serve HTTPS; phones need it")
    tls_key: Path | None = Field(None, description="its private key, if that is in a file of its own")
    public_url: str | None = Field(
        None, pattern=r"^https?://[^\s?#]+$", description="the address by which others reach the server, for its links"
    )
    trusted_proxy: Several = Field(
        ("127.0.0.1", "::1"), description="address or network of a proxy whose X-Forwarded headers are believed"
    )
    allow_origin: Several = Field((), description="origin whose pages may connect, such as https://example.com")
    ice_server: Several = Field((), description="stun:HOST, or turn:HOST,username=NAME,password_env=VARIABLE")

    sip: str | None = Field(None, description="HOST:PORT on which to answer SIP calls")
    sip_advertise: str | None = Field(None, description="the address that SIP peers should send to, behind NAT")
    sip_register: str | None = Field(None, description="sip:USER@HOST with which to register at a PBX or trunk")
    sip_password: SecretStr | None = Field(None, description="its password")
    rtp_ports: str = Field("10000-10999", description="the range of UDP ports for SIP's audio")
    audiosocket: str | None = Field(None, description="HOST:PORT on which to answer Asterisk's AudioSocket")
    phone_peer: Several = Field(
        ("127.0.0.0/8", "::1"), description="address or network that may call by SIP or AudioSocket"
    )
    twilio_auth_token: SecretStr | None = Field(
        None, min_length=1, description="turns on /twilio/voice and /twilio/stream"
    )
    mqtt: str | None = Field(None, description="broker and topic prefix: mqtt[s]://[USER@]HOST[:PORT][/PREFIX]")
    mqtt_password: SecretStr | None = Field(None, description="its password")
    mqtt_ca: Path | None = Field(None, description="certificate authority for the broker, in place of the system's")
    mqtt_transcripts: bool = Field(False, description="publish what is said, too")

    preset: Literal["fast", "quality"] = Field("fast", description="quality takes the 1.7B language model")
    vad: str = Field("silero", description="voice detector; `antiphon engines` lists the specs")
    turn: str = Field("head", description="end-of-turn engine")
    asr: Several = Field(("openai/whisper-base",), min_length=1, description="recogniser; more may follow as choices")
    llm: Several = Field((), description="language model in place of the preset's; more may follow as choices")
    tts: Several = Field((), description="voice, by default Piper's for the language; more may follow as choices")
    e2e: Several = Field((), description="end-to-end model in place of the cascade; after `none`, only as a choice")
    language: str = Field(ENGLISH, pattern=PATTERN, description="a code such as de or zh, or auto to detect it")
    device: Device = Field("auto", description="auto takes CUDA where an engine can use it")
    memory_mb: int | None = Field(None, ge=1, description="for all engines; by default half of the machine's memory")
    cache_dir: Path = Field(platformdirs.user_cache_path("antiphon"), description="where converted models are kept")
    threads: int | None = Field(None, ge=1, description="cores for the models; by default all that are usable")
    history_tokens: int = Field(1500, ge=100, description="how much of the conversation the language model sees")

    instructions: str = Field(SPOKEN_STYLE, description="what the agent is told, unless the client sends its own")
    greeting: str = Field("", description="words with which the agent opens each call")
    check_in_after_s: float | None = Field(None, gt=0, description="seconds of silence before the agent checks in")
    check_in: str = Field(Options.check_in, min_length=1, description="what it then says")
    eagerness: Eagerness = Field("auto", description="how soon a pause is taken for the end of a turn")
    backchannels: bool = Field(False, description='say "right" or "okay" in the pauses of a long turn')
    mcp: Several = Field(
        (), description="MCP server whose tools the agent may use: a URL or a command; may be repeated"
    )
    end_call: bool = Field(False, description="give the agent a tool with which to hang up")
    lead_ms: int | None = Field(
        None, ge=40, le=2000, description="audio sent ahead of playback; by default 80 on loopback and 220 elsewhere"
    )

    record: Path | None = Field(None, description="folder in which to store each call whose client gave consent")
    record_all: bool = Field(False, description="with --record, store every call, unless its caller refuses")
    rating_question: Several = Field(USUAL_QUESTIONS, description="NAME=QUESTION for the page to ask of each reply")

    @field_validator("language")
    @classmethod
    def _code_alone(cls, tag: str) -> str:
        return code_of(tag)

    @field_validator("allow_origin")
    @classmethod
    def _origins_alone(cls, origins: tuple[str, ...]) -> tuple[str, ...]:
        if not all(re.fullmatch(r"[a-zA-Z][\w+.-]*://[^/*\s]+/?", origin) for origin in origins):
            raise ValueError("each must be one origin, such as https://example.com or http://localhost:5173")
        return origins

    @field_validator("trusted_proxy")
    @classmethod
    def _networks_alone(cls, proxies: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(str(ipaddress.ip_network(proxy)) for proxy in proxies)

    @property
    def capacity(self) -> int:
        """Calls at once."""
        if self.max_calls:
            return self.max_calls
        if any(map(_loads_the_cores, self.wanted)):
            return min(CALLS_PER_CORE * self.machine.cores, CALLS_PER_GATEWAY)
        return CALLS_PER_GATEWAY

    @property
    def menu(self) -> Menu:
        llm, tts = self.llm or [PRESETS[self.preset]], self.tts or [voice_for(self.language)]
        return Menu.parse(
            {"vad": [self.vad], "turn": [self.turn], "asr": self.asr, "llm": llm, "tts": tts, "e2e": self.e2e}
        )

    @property
    def wanted(self) -> list[Spec]:
        """The engines to fetch ahead: not the preset's language model, if an end-to-end one is in its place."""
        menu = self.menu
        return [spec for spec in menu.specs if spec.stage != "llm" or self.llm or spec is menu.models[0]]

    @property
    def machine(self) -> Machine:
        cache = Path(os.path.expanduser(self.cache_dir))  # noqa: PTH111 - pathlib's raises for an unknown user
        threads, cores = self.threads or usual_threads(), self.threads or usable_cores()
        return Machine(cache, self.device, threads, self.history_tokens, cores)

    @property
    def memory_budget_mb(self) -> float:
        return self.memory_mb or psutil.virtual_memory().total / 2e6


def load(flags: Mapping[str, Any], file: Path | None) -> Settings:
    try:
        return Settings(**{**_read(file), **EnvSettingsSource(Settings)(), **flags})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"setting {problem['loc'][0]}: {problem['msg']}") from None


def log_to_terminal() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("antiphon").setLevel(logging.INFO)


def _loads_the_cores(spec: Spec) -> bool:
    if spec.stage == "turn":
        return spec.kind.embedded or bool(spec.source)  # a fixed wait has no model
    return spec.stage != "vad" and "://" not in spec.source


def _read(file: Path | None) -> dict[str, Any]:
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file else {}
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not TOML in UTF-8: {error}") from error
    settings = {name.lower().replace("-", "_"): value for name, value in table.items()}
    if unknown := settings.keys() - Settings.model_fields.keys():
        raise InputError(f"{file}: there is no setting {min(unknown)!r}")
    return settings
