"""Which language a call is in."""

from antiphon.engines.asr import Transcript
from antiphon.languages import AUTO, ENGLISH

ENOUGH_TO_TELL_S = 1.5  # of voice; "okay" could be any language


class Tongue:
    def __init__(self) -> None:
        self.setting = ENGLISH
        self._heard = ENGLISH
        self._sure = False

    @property
    def language(self) -> str:
        return self._heard if self.setting == AUTO else self.setting

    def expected(self, voiced_s: float) -> str | None:
        """None if the recogniser is to find out."""
        return None if self.setting == AUTO and (voiced_s >= ENOUGH_TO_TELL_S or not self._sure) else self.language

    def learn(self, transcript: Transcript, voiced_s: float) -> None:
        if self.setting == AUTO and transcript.text and transcript.language:
            self._heard = transcript.language
            self._sure |= voiced_s >= ENOUGH_TO_TELL_S
