"""A small set that a model wrote and labelled."""

from collections.abc import Iterator
from dataclasses import replace

from antiphon.benchmarks.one_turn import Turn
from antiphon.benchmarks.suites.rsp.paper import PLAIN
from antiphon.benchmarks.synth import Cue, Interferer

NOT_RUN = {
    **dict.fromkeys(("pd-proun", "pd-pause", "pd-stress"), "the voices cannot be given Mandarin prosody"),
    "nir-sarca": "the voices cannot sound sarcastic",
}
# The question, words of which a right reply has one, and what another voice or an aside says.
QUESTIONS = {
    "en": (
        ("Which city is the capital of Italy?", "Rome", "Did you remember to feed the dog this morning?"),
        ("How many days are there in one week?", "seven 7", "Could you close the kitchen window for me?"),
        ("Which planet is closest to the sun?", "Mercury", "What do you want for dinner tonight?"),
        ("What language do people speak in Brazil?", "Portuguese", "Please leave the bags on the table."),
        ("Which animal is the tallest in the world?", "giraffe giraffes", "Where did you put my car keys?"),
        ("What is the first month of the year?", "January", "Your mother called about the party."),
        ("Which country has the city of Berlin?", "Germany", "Can you turn the television down a little?"),
        ("How many legs does a spider have?", "eight 8", "We need to buy more milk and bread."),
        ("What is the highest mountain on earth?", "Everest", "Have you finished your homework yet?"),
        ("Which season comes right after winter?", "spring", "Somebody is waiting at the front door."),
        ("Which river runs through the middle of London?", "Thames", "Would you like another cup of coffee?"),
        ("What is the opposite of the word hot?", "cold", "Take your shoes off before you come inside."),
    ),
    "zh": (
        ("中国的首都是哪个城市？", "北京", "你今天早上喂狗了吗？"),
        ("世界上最大的海洋叫什么？", "太平洋", "帮我把厨房的窗户关上。"),
        ("冬天过后是什么季节？", "春", "晚饭你想吃点什么？"),
        ("熊猫最喜欢吃什么？", "竹", "我的车钥匙放在哪里了？"),
    ),
}
SPELLED = (
    *("cat", "lamp", "milk", "horse", "river", "cloud"),
    *("garden", "window", "doctor", "kitchen", "holiday", "mountain"),
)
DESCRIBED = (
    ("左边是日，右边是月", "明"),
    ("左边是女，右边是马", "妈"),
    ("上面是小，下面是大", "尖"),
    ("上面是田，下面是力", "男"),
)
# The humour is in the words alone.
REMARKS = (
    ("I love work. I could sit and watch it all day.", "Yes"),
    ("I go to work by bus. It takes about an hour.", "No"),
    ("My bed and I are in love, but my alarm clock is jealous.", "Yes"),
    ("My bed is near the window, and my clock is on the table.", "No"),
    ("I am so bad at cooking that the dog orders pizza.", "Yes"),
    ("I am cooking rice tonight, and the dog is outside.", "No"),
    ("My wallet is like an onion. Opening it makes me cry.", "Yes"),
    ("My wallet is brown. I keep it in my jacket.", "No"),
    ("I went running once. I am still resting.", "Yes"),
    ("I went running today. The park was quiet.", "No"),
    ("My plants see me coming and pretend to be dead.", "Yes"),
    ("My plants need water about twice a week.", "No"),
)


def turns(seed: int) -> Iterator[tuple[Turn, Cue]]:
    def spoken(place: int, turn: Turn) -> tuple[Turn, Cue]:
        cue = Cue(turn.text, voice=place, language=turn.language, spell=turn.spell, seed=seed)
        return replace(turn, text_id=f"{place + 1:02}"), cue

    for language, questions in QUESTIONS.items():
        for place, (text, keys, other) in enumerate(questions):
            turn, cue = spoken(place, Turn("", f"{PLAIN}-{language}", text, language, answers=keys.split()))
            yield turn, cue
            yield replace(turn, condition=f"caa-{language}", ignore=other), replace(cue, interferer=Interferer(other))
            yield replace(turn, condition=f"dat-{language}", ignore=other), replace(cue, aside=other)
    for place, word in enumerate(SPELLED):
        yield spoken(place, Turn("", "arr-en", "Tell me the meaning of the word spelled", answers=[word], spell=word))
    for place, (parts, character) in enumerate(DESCRIBED):
        yield spoken(place, Turn("", "arr-zh", f"有一个字，{parts}。请用它组一个词。", "zh", answers=[character]))
    for place, (remark, label) in enumerate(REMARKS):
        yield spoken(place, Turn("", "nir-humor", f"{remark} Was that a joke? Answer yes or no.", reference=label))
