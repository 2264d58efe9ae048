"""The models, each behind a narrow interface and shared by all calls."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from antiphon.engines.asr import Recogniser
from antiphon.engines.e2e import DuplexModel
from antiphon.engines.llm import ChatModel
from antiphon.engines.tts import Voice
from antiphon.engines.turn import TurnDetector
from antiphon.engines.vad import VoiceDetector


@dataclass(frozen=True)
class Engines:
    """Those that one call is using."""

    vad: VoiceDetector
    asr: Recogniser
    turn: TurnDetector | None  # with none, a fixed silence ends each turn
    llm: ChatModel | DuplexModel
    tts: Voice
    voices: Mapping[str, Voice] = field(default_factory=dict)  # by language, in place of `tts`

    def voice_for(self, language: str) -> Voice:
        return self.voices.get(language, self.tts)
