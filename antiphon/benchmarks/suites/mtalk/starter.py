"""Nine model-written dialogues. Each is said plainly, in a marked manner, and in a noisy place."""

from dataclasses import replace

from antiphon.benchmarks.suites.mtalk.dialogues import TIERS, Line, Script
from antiphon.benchmarks.synth import Cue, Interferer, Noise, Studio

# A later turn makes sense only with the earlier ones.
_TEXTS = {
    "family": (
        "My sister is coming for dinner, and she does not eat meat. What should I cook?",
        "What could we have after that?",
        "Remind me, what is it that she does not eat?",
    ),
    "health": (
        "I have had trouble sleeping for a week. What can I do about it?",
        "I also drink coffee every evening. Does that matter?",
    ),
    "public office": (
        "I lost my passport and I travel next month. What should I do first?",
        "What do I need to bring with me?",
    ),
    "school": (
        "I have a history test on Friday. How should I study for it?",
        "Sorry, I was wrong. The test is tomorrow. What should I change?",
        "So which subject am I studying, and when is the test?",
    ),
    "work": (
        "I need to tell my manager that the report will be late. What should I say?",
        "Can you make that shorter and more friendly?",
    ),
    "leisure": (
        "I want to watch a funny movie with my children. Do you have an idea?",
        "We have already seen that one. Can you think of another?",
    ),
    "friends": (
        "My best friend is moving to another city. What would be a good gift?",
        "I do not have much money. Is there something I could make?",
        "What should I write on the card?",
    ),
    "feelings": (
        "I have to speak in front of many people, and I am afraid. How can I stay calm?",
        "What if I forget what I wanted to say?",
    ),
    "shopping": (
        "I bought a phone last week, and it will not turn on. What can I do?",
        "I tried that already. Can I get my money back?",
    ),
}
_HURRIED, _SLOW, _HESITANT = "The user speaks in a hurry.", "The user speaks very slowly.", "The user hesitates."
_TRAFFIC, _CROWD, _RAIN = "There is loud traffic.", "A crowd is talking nearby.", "It is raining hard."
_OTHER = "Another person is talking at the same time."
_CUES = {
    "semantic": ("",),
    "paralinguistic": (_HURRIED, _HESITANT, _SLOW),
    "ambient": (_TRAFFIC, _CROWD, _RAIN, _OTHER),
}


def scripts() -> list[Script]:
    return [
        Script(tier, str(place + 1), scenario, list(map(Line, texts)), _CUES[tier][place % len(_CUES[tier])])
        for tier in TIERS
        for place, (scenario, texts) in enumerate(_TEXTS.items())
    ]


def cues(script: Script, seed: int) -> list[Cue]:
    """One voice says all the turns of a number, in every tier."""
    plain = [Cue(line.text or "", voice=int(script.number), seed=seed) for line in script.questions]
    return [_marked(cue, script.cue) for cue in plain]


def not_run(studio: Studio) -> dict[str, str]:
    wanted = {"emotion": Cue("Hello", emotion="angry"), "children's speech": Cue("Hello", age="child")}
    return {f"paralinguistic: {name}": reason for name, cue in wanted.items() if (reason := studio.cannot(cue))}


def _marked(cue: Cue, how: str) -> Cue:
    return {
        "": cue,
        _HURRIED: replace(cue, speed=1.35),
        _SLOW: replace(cue, speed=0.7),
        _HESITANT: replace(cue, fillers=True),
        _TRAFFIC: replace(cue, noise=Noise("traffic", 5)),
        _CROWD: replace(cue, noise=Noise("babble", 5)),
        _RAIN: replace(cue, noise=Noise("rain", 5)),
        _OTHER: replace(cue, interferer=Interferer("Please close the window before you leave the house.", 0.4)),
    }[how]
