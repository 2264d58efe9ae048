"""The scripted engines' side of the conversation."""

from antiphon.audio import Audio
from antiphon.audio.codecs import CODECS
from antiphon.engines.llm import ToolCall
from tests.scenes import COUNT
from tests.stock_clients import conversation as lines
from tests.stock_clients.caller import RATE, RESULTS

# The first of these that the last message holds decides the answer.
ANSWERS = {
    "France": "Paris.",
    "Spain": "Madrid.",
    "river": "The Tiber.",
    "Italy": "The capital of Italy is the city of Rome.",
    "story": f"{COUNT} {COUNT}",
    "Oslo": [ToolCall("get_weather", '{"city": "Oslo"}')],
    "Lima": ["Let me look that up.", ToolCall("get_weather", '{"city": "Lima"}')],
    "Cairo": ["Give me a moment to find out.", ToolCall("get_weather", '{"city": "Cairo"}')],
} | {result: f"{result}." for result in RESULTS.values()}


def rehearse(engines):
    """Teaches the model its answers, and returns the caller's lines in the recogniser's tones."""
    engines.llm.answer = lambda text: next((answer for cue, answer in ANSWERS.items() if cue in text), "Hello.")
    return {line: CODECS["audio/pcm"].encode(Audio(engines.asr.speech(line), RATE)) for line in lines.SPOKEN_LINES}
