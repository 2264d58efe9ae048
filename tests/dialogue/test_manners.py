"""When the agent speaks, and how soon."""

import asyncio

import pytest

from antiphon.dialogue.hearing import patience
from antiphon.dialogue.hearing.meaning import Meaning, over_a_reply
from antiphon.dialogue.options import TurnOptions
from antiphon.engines.asr import Transcript
from tests.phone import calling

virtual = pytest.mark.looptime
LONG_STORY = "so we went to the old market and looked around for a long while before we found anything good"


@virtual
@pytest.mark.parametrize(("words", "soonest", "latest"), [("What is it?", 0.1, 0.3), ("I want um.", 1.5, 1.9)])
async def test_the_wait_follows_how_sure_the_ending_is(words, soonest, latest):
    async with calling() as phone:
        await phone.say(words)
        ended = phone.now
        assert soonest < (await phone.until("output_audio.delta"))["at"] - ended < latest


@virtual
async def test_the_model_reads_the_turn_while_it_is_being_spoken_and_its_reply_is_made_once():
    async with calling() as phone:
        await phone.say("what is the name of that very tall tower?")
        mind = phone.engines.llm
        assert mind.read_ahead_prompts[-1][-1][1].startswith("what is")
        read = [prompt[-1][1] for prompt in mind.read_ahead_prompts + mind.prompts]
        assert max(len(text.split()) for text in read if text.startswith("what")) >= 6
        await phone.until("response.done")
        assert [prompt[-1][1] for prompt in phone.engines.llm.prompts].count(phone.conversation[0][1]) == 1


@virtual
async def test_the_first_words_are_spoken_before_their_sentence_is_written_and_with_the_next_in_view():
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: "The capital of France is Paris. It is large."
        await phone.say("Tell me.")
        await phone.until("response.done")
        assert phone.engines.tts.pieces == [
            ("The capital", "of"),
            ("of France is Paris.", None),
            ("It is large.", None),
        ]


@virtual
async def test_the_last_pass_over_a_long_turn_is_short_and_no_word_is_lost():
    async with calling() as phone:
        text = " ".join([LONG_STORY] * 6) + " today."
        await phone.say(text)
        await phone.until("response.created")
        assert phone.conversation == [("user", text)]
        assert phone.engines.asr.heard[-1].seconds < 14


@virtual
async def test_the_agent_can_speak_first():
    async with calling(greeting="Hello, this is the clinic.") as phone:
        await phone.until("response.done")
        await phone.say("Hi.")
        await phone.until("response.done", 2)
        assert phone.engines.llm.prompts[0][1:] == [("assistant", "Hello, this is the clinic."), ("user", "Hi.")]


@virtual
@pytest.mark.parametrize("streaming", [True, False])
async def test_the_agent_checks_in_once_for_each_long_silence(streaming):
    async with calling(turns=TurnOptions(check_in_after_s=3)) as phone:
        wait = phone.wait if streaming else asyncio.sleep
        await wait(12)
        assert phone.of("response.created")[0]["at"] == pytest.approx(3, abs=0.1)
        await phone.say("Yes.")
        await wait(12)
        asks = ("assistant", "Are you still there?")
        assert phone.conversation == [asks, ("user", "Yes."), ("assistant", "You said Yes."), asks]


@virtual
@pytest.mark.parametrize(("enabled", "ending", "nods"), [(True, "good", 1), (True, "um", 0), (False, "good", 0)])
async def test_a_backchannel_neither_takes_the_floor_nor_enters_the_history(enabled, ending, nods):
    async with calling(backchannels=enabled) as phone:
        await phone.say(f"{LONG_STORY} {ending}")
        await phone.wait(0.9)
        assert len(phone.of("response.done")) == nods and phone.loudness().any() == enabled * nods
        await phone.say("at last.")
        await phone.until("response.done", nods + 1)
        assert phone.engines.llm.prompts[-1][1:] == [("user", f"{LONG_STORY} {ending} at last.")]
        assert [role for role, _ in phone.conversation] == ["user", "assistant"]


@pytest.mark.parametrize(
    "text",
    [
        "It's 415.",
        "415-555",
        "four one five, five five five",
        "Wait.",
        "Hold on a second.",
        "Let me think.",
        "800",
        "415.555",
        "Tea and",
        "So, um...",
    ],
)
def test_these_get_patience_however_final_they_sound(text):
    assert patience.wait_for(1, text, "auto") > 1


@pytest.mark.parametrize(
    "text",
    [
        "415-555-0199",
        "Who won in 1998?",
        "It was 1998.",
        "Pay $250.",
        "Send $1,250.",
        "March 13, 2024.",
        "Where is the ER?",
        "Set it to 200.",
        "At 10:30.",
    ],
)
def test_these_do_not(text):
    assert patience.wait_for(1, text, "auto") < 0.3


@pytest.mark.parametrize(
    ("text", "confidence", "context", "expected"),
    [
        ("Uh-huh.", 0.9, {}, Meaning.ACKNOWLEDGEMENT),
        ("Uh-huh.", 0.9, {"asked": True}, Meaning.WORDS),
        ("Achoo!", 0.9, {"asked": True}, Meaning.ACKNOWLEDGEMENT),
        ("Alright.", 0.9, {}, Meaning.ACKNOWLEDGEMENT),
        ("Fair enough.", 0.9, {}, Meaning.ACKNOWLEDGEMENT),
        ("Uh-uh.", 0.9, {"asked": True}, Meaning.WORDS),
        ("The lazy dog.", 0.9, {"asked": True}, Meaning.WORDS),
        ("No way!", 0.9, {}, Meaning.ACKNOWLEDGEMENT),
        ("No.", 0.9, {}, Meaning.STOP),
        ("Right, but why?", 0.9, {}, Meaning.WORDS),
        ("Woof!", 0.4, {}, Meaning.NOTHING),
        ("Blue siding", 0.3, {}, Meaning.NOTHING),
        ("Blue siding", 0.3, {"voiced_s": 1.2}, Meaning.WORDS),
        ("Lopez.", 0.4, {"expected": True}, Meaning.WORDS),
        ("with no milk in it", 0.9, {"expected": True}, Meaning.WORDS),
        ("God", 0.9, {"finished": False}, Meaning.NOTHING),
        ("Hold on", 0.9, {"finished": False}, Meaning.STOP),
        ("over the lazy dog", 0.9, {}, Meaning.NOTHING),
    ],
)
def test_what_words_over_a_reply_mean(text, confidence, context, expected):
    usual = {
        "voiced_s": 0.4,
        "finished": True,
        "expected": False,
        "asked": False,
        "agent_said": "The fox jumps over the lazy dog.",
    }
    assert over_a_reply(Transcript(text, confidence), **usual | context) is expected


@virtual
async def test_someone_who_pauses_between_sentences_is_given_that_pause_again():
    async with calling() as phone:
        for sentence in ("My car has broken down.", "Can you help?"):
            await phone.say(sentence)
            await phone.wait(0.6 if "car" in sentence else 0.45)
        await phone.say("Be brief.")
        await phone.until("response.done")
        assert phone.conversation[0] == ("user", "My car has broken down. Can you help? Be brief.")
        assert phone.outcomes == ["completed"]


@pytest.mark.parametrize(
    ("text", "asked", "patient"),
    [
        ("So my train was late.", False, True),
        ("So my train was late.", True, False),
        ("My train was late. Is there another?", False, False),
        ("I'd like a window seat.", False, False),
        ("Turn the heating down.", False, False),
    ],
)
def test_a_plain_statement_leaves_room_for_the_request_that_may_follow(text, asked, patient):
    assert (patience.wait_for(1, text, "auto", asked=asked) > 0.7) == patient
