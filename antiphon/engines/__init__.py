"""The models of the cascade, each behind a narrow interface and shared by all calls."""

from dataclasses import dataclass

from antiphon.engines.asr import Recogniser
from antiphon.engines.llm import ChatModel
from antiphon.engines.tts import Voice
from antiphon.engines.turn import TurnDetector
from antiphon.engines.vad import VoiceDetector


@dataclass(frozen=True)
class Engines:
    vad: VoiceDetector
    asr: Recogniser
    turn: TurnDetector | None  # with none, a fixed silence ends each turn
    llm: ChatModel
    tts: Voice
