"""Real synthesised speech for tests that check what a real recogniser hears."""

from antiphon.engines.asr import whisper
from antiphon.engines.asr.whisper.model import Model
from antiphon.engines.models.store import prepare
from antiphon.recital import recite_all
from antiphon.settings import Settings


def recogniser():
    return Model(prepare(whisper.recipe(Settings().asr[0]), Settings().machine.cache))


def clear_take(text, line_rate=16000):
    """The voice says a text differently each time, and not every take can be understood."""
    settings, model = Settings(), recogniser()
    takes = recite_all([text] * 12, settings.menu.voices[0], settings.machine)
    heard = {take: model.transcribe(take.resampled(line_rate).resampled(16000), "") for take in takes}
    return max(takes, key=lambda take: (heard[take].text == text, heard[take].confidence))
