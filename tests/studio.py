"""A studio of scripted engines: its voices speak in tones that its recogniser understands."""

from antiphon.audio import Audio
from antiphon.benchmarks.synth import Studio
from antiphon.engines.kind import Machine
from antiphon.engines.tts import Speech, Voice
from tests.scripted import RATE, WORD_S, Ears, spec


class Tones(Voice):
    def __init__(self, ears):
        self.ears, self.said = ears, []
        self.slips = 0  # how many more times it gets the first word wrong

    def open(self, speed, language):
        return self

    def close(self):
        pass

    async def say(self, words, ahead, urgency):
        self.said.append(" ".join(words))
        if self.slips:
            self.slips, words = self.slips - 1, ["wrong", *words[1:]]
        marks = [(place + 0.5) * WORD_S for place in range(len(words))]
        yield Speech(Audio(self.ears.speech(" ".join(words)), RATE), marks)


def scripted_studio(cache, ears=None, **options):
    """The studio, and the engine behind both its voices, which are named female and male."""
    voice = Tones(ears or Ears())
    voice.ears.delay = 0
    voices = [spec("tts", name, voice, language="en") for name in ("female", "male")]
    return Studio(voices, spec("asr", "ears", voice.ears), Machine(cache), **options), voice
