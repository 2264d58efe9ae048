"""Faults that voice servers keep having, each as an input and the right behaviour."""

import asyncio

import numpy as np
import pytest

from antiphon.audio import Audio, join
from antiphon.dialogue.floor import LONGEST_TURN_S
from antiphon.errors import EngineError
from tests.phone import calling
from tests.scenes import COUNT, cough, counting
from tests.scripted import AGENT_WORD_S, RATE

pytestmark = pytest.mark.looptime


# Going silent for good


async def test_a_name_finished_just_after_the_reply_began_gets_one_reply_to_all_of_it():
    async with calling() as phone:
        await phone.say("I am Maria.")
        await phone.until("output_audio.delta")
        await phone.wait(0.1)
        await phone.say("Lopez.")
        await phone.until("response.done", 2)
        assert phone.outcomes == ["cancelled", "completed"]
        assert phone.conversation == [("user", "I am Maria. Lopez."), ("assistant", "You said I am Maria. Lopez.")]
        assert phone.engines.llm.prompts[-1][1:] == [("user", "I am Maria. Lopez.")]


@pytest.mark.parametrize("delay", [0.1, 0.22, 0.4, 2.0])
async def test_a_cough_before_or_during_the_answer_does_not_lose_it(delay):
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: COUNT
        await phone.say("Count.")
        await phone.wait(delay)
        await phone.stream(cough())
        await phone.until("response.done")
        assert phone.conversation == [("user", "Count."), ("assistant", COUNT)]


@pytest.mark.parametrize("script", [[EngineError("broken")], [" Well", " now,", 3600]], ids=["throws", "hangs"])
async def test_a_failing_model_ends_its_response_and_the_next_turn_works(script):
    async with calling() as phone:
        phone.engines.llm.answer = lambda text: script if text == "One." else "Fine."
        await phone.say("One.")
        await phone.until("response.done")
        await phone.say("Two.")
        await phone.until("response.done", 2)
        assert phone.outcomes == ["failed", "completed"]
        assert [event["error"]["code"] for event in phone.of("error")] == ["engine_failed"]


@pytest.mark.parametrize("engine", ["asr", "tts"])
@pytest.mark.parametrize("fault", [{"error": RuntimeError("broken")}, {"delay": 3600}], ids=["throws", "hangs"])
async def test_a_failing_recogniser_or_voice_is_reported_and_the_next_turn_works(engine, fault):
    async with calling() as phone:
        faulty = getattr(phone.engines, engine)
        vars(faulty).update(fault)
        await phone.say("One.")
        await phone.until("transcription.failed" if engine == "asr" else "error")
        faulty.error, faulty.delay = None, 0.02
        await phone.say("Two.")
        await phone.wait(3)
        assert phone.conversation[-1] == ("assistant", "You said Two.")


async def test_a_turn_whose_packets_stop_is_closed_by_the_wall_clock():
    async with calling() as phone:
        await phone.stream(phone.engines.asr.speech("Tell me about")[:-1200])
        await asyncio.sleep(5)
        assert phone.conversation == [("user", "Tell me about"), ("assistant", "You said Tell me about")]
        assert phone.of("speech_stopped")[0]["audio_end_ms"] <= 750


async def test_a_voice_that_never_pauses_is_cut_at_the_longest_turn_with_no_word_lost():
    async with calling() as phone:
        for _ in range(180):
            await phone.append(phone.engines.asr.speech("la li lo lu"))
            await asyncio.sleep(1)
        await phone.wait(3)
        turns = phone.of("transcription.completed")
        assert [turn["usage"]["seconds"] for turn in turns] == pytest.approx([LONGEST_TURN_S, 61.5], abs=1.5)
        assert sum(len(turn["transcript"].split()) for turn in turns) == pytest.approx(720, abs=2)
        assert max(audio.seconds for audio in phone.engines.asr.heard) < 18


async def test_minutes_of_music_get_no_reply_and_do_not_pile_up():
    chord = sum(0.05 * np.sin(2 * np.pi * hertz * np.arange(RATE) / RATE) for hertz in (262, 330, 392))
    async with calling() as phone:
        for _ in range(180):
            await phone.append(join([chord]))
            await asyncio.sleep(1)
            assert phone.connection.call.driver.buffered_s <= LONGEST_TURN_S + 2
        await phone.wait(3)
        assert not phone.of("response.created") and max(audio.seconds for audio in phone.engines.asr.heard) < 30
        await phone.say("Hello.")
        await phone.until("response.done")
        assert phone.conversation == [("user", "Hello."), ("assistant", "You said Hello.")]


async def test_a_cancel_while_idle_or_an_overlong_truncate_does_not_end_the_call():
    async with calling() as phone:
        await phone.send("response.cancel")
        await phone.say("Hello.")
        item = (await phone.until("response.done"))["response"]["output"][0]
        await phone.send("conversation.item.truncate", item_id=item["id"], content_index=0, audio_end_ms=9000)
        await phone.say("Again.")
        await phone.until("response.done", 2)
        assert [event["error"]["code"] for event in phone.of("error")] == ["response_cancel_not_active"]
        assert phone.of("truncated")[0]["audio_end_ms"] == 900
        assert ("assistant", "You said Hello.") in phone.engines.llm.prompts[-1]


# History that differs from what was heard


async def test_the_history_ends_at_the_last_word_that_was_played():
    async with calling() as phone:
        await counting(phone, 6 * AGENT_WORD_S - 0.2)
        await phone.say("Stop.")
        await phone.until("response.done", 2)
        heard_s = np.count_nonzero(phone.loudness(0, phone.of("speech_started")[1]["at"])) * 0.02
        assert round(heard_s / AGENT_WORD_S) == 7
        assert phone.engines.llm.prompts[-1][2] == ("assistant", "one two three four five six seven")


async def test_a_client_that_heard_less_shortens_the_history():
    async with calling() as phone:
        await counting(phone)
        item = (await phone.until("response.done"))["response"]["output"][0]
        await phone.send("conversation.item.truncate", item_id=item["id"], content_index=0, audio_end_ms=620)
        await phone.say("And?")
        await phone.until("response.done", 2)
        assert phone.engines.llm.prompts[-1][2] == ("assistant", "one two")


async def test_a_reply_cancelled_before_any_sound_leaves_no_text():
    async with calling() as phone:
        await phone.say("First.")
        await phone.until("response.done")
        phone.engines.tts.delay = 1
        await phone.say("Second.")
        await phone.until("response.created", 2)
        await phone.send("response.cancel")
        await phone.say("Third.")
        await phone.until("response.done", 3)
        said = [text for _, text in phone.engines.llm.prompts[-1][1:]]
        assert said == ["First.", "You said First.", "Second.", "Third."]


async def test_what_is_added_while_the_model_is_busy_is_kept_in_order():
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: [2.0, " Booked."]
        await phone.say("A table for two.")
        await phone.wait(1.5)
        await phone.say("on Friday.")
        await phone.until("response.done", 2)
        assert phone.conversation == [("user", "A table for two. on Friday."), ("assistant", "Booked.")]


# Stale audio


@pytest.mark.parametrize("sounded", [False, True])
async def test_audio_that_turns_up_after_a_cancel_is_never_sent(sounded):
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: COUNT
        phone.engines.tts.delay = 0.3
        await phone.say("Count.")
        await phone.until("output_audio.delta" if sounded else "response.created")
        await phone.send("response.cancel")
        await phone.wait(2)
        assert phone.kinds[-1] == "response.done"
        assert bool(phone.of("output_audio.delta")) == sounded
        assert phone.engines.tts.open_speakers == 0


async def test_a_reply_cancelled_inside_a_vowel_leaves_nothing_in_the_next():
    async with calling() as phone:
        phone.engines.tts.sound = lambda _: np.full(6615, 0.5)
        await counting(phone, 0.11)
        await phone.send("response.cancel")
        await phone.wait(1)
        phone.engines.tts.sound = lambda _: np.zeros(6615)
        quiet_from = phone.now
        await phone.send("response.create")
        await phone.until("response.done", 2)
        assert phone.outcomes == ["cancelled", "completed"]
        assert not np.any(phone.played[round(quiet_from / 0.02) :])


# Things done twice


async def test_yes_then_sure_gets_one_reply():
    async with calling() as phone:
        await phone.say("Yes.")
        await phone.wait(0.6)
        await phone.say("sure.")
        await phone.wait(5)
        assert phone.outcomes == ["completed"]


async def test_a_speculative_reply_that_is_overtaken_leaves_no_trace():
    async with calling() as phone:
        await phone.say("I would like")
        await phone.wait(0.8)
        assert phone.engines.tts.pieces, "the reply should be ready before the turn is confirmed"
        await phone.say("some")
        assert phone.engines.tts.open_speakers == 0
        assert not phone.of("response.created") and not phone.loudness().any()
        await phone.say("tea.")
        await phone.until("response.done")
        assert phone.conversation == [
            ("user", "I would like some tea."),
            ("assistant", "You said I would like some tea."),
        ]


# Turn-taking


async def test_a_number_dictated_in_groups_is_one_turn_and_its_end_is_answered_at_once():
    async with calling() as phone:
        for group in ("Four one five.", "five five five."):
            await phone.say(group)
            await phone.wait(0.9)
        await phone.say("zero one nine nine.")
        ended = phone.now
        assert (await phone.until("output_audio.delta"))["at"] - ended < 0.3
        assert phone.conversation == [("user", "Four one five. five five five. zero one nine nine.")]


async def test_a_short_yes_on_a_phone_line_is_a_turn_even_with_a_late_transcript():
    async with calling() as phone:
        await phone.use_format("audio/pcmu")
        phone.engines.asr.delay = 2.5
        await phone.say("yes.", word_s=0.18)
        await phone.until("response.done")
        assert phone.conversation == [("user", "yes."), ("assistant", "You said yes.")]
        assert {audio.rate for audio in phone.engines.asr.heard} == {16000}


def test_audio_at_the_wrong_rate_is_an_error():
    with pytest.raises(ValueError, match="16000 Hz, got 8000"):
        Audio.silence(1, 8000).at(16000)


async def test_the_soft_start_of_a_word_reaches_the_recogniser():
    async with calling() as phone:
        await phone.wait(1)
        hiss = np.full(RATE // 4, 2e-4) * np.sin(np.arange(RATE // 4))
        await phone.stream(join([hiss, phone.engines.asr.speech("Six.")]))
        await phone.until("response.created")
        samples = phone.engines.asr.heard[-1].samples
        assert 0.3 <= np.argmax(np.abs(samples) > 0.02) / 16000 < 0.5


@pytest.mark.parametrize("words", ["Mm-hmm.", "Yeah, yeah.", "Oh, I see."])
async def test_an_acknowledgement_loses_no_word_of_the_reply(words):
    async with calling() as phone:
        await counting(phone)
        await phone.say(words)
        await phone.until("response.done")
        assert phone.conversation == [("user", "Count."), ("assistant", COUNT)]
        assert len(phone.of("speech_started")) == 1
        assert np.count_nonzero(phone.loudness()) * 0.02 == pytest.approx(len(COUNT.split()) * AGENT_WORD_S, abs=0.05)


@pytest.mark.parametrize("words", ["Stop.", "Okay, wait.", "What about the other one?"])
async def test_real_speech_ends_the_reply_and_keeps_its_first_word(words):
    async with calling() as phone:
        await counting(phone)
        began = phone.now
        await phone.say(words)
        await phone.until("response.done", 2)
        assert phone.outcomes == ["cancelled", "completed"]
        assert phone.conversation[2] == ("user", words)
        assert phone.loudness(began + 0.2, began + 0.4).max() < phone.loudness(0, began).max() / 6
        assert not phone.loudness(began + 0.6, began + 0.9).any()


@pytest.mark.parametrize("early", [0.25, -0.5], ids=["over its last word", "after it"])
async def test_yeah_after_a_question_is_an_answer(early):
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: "Shall I book it for you today?"
        await phone.say("Hello.")
        await phone.until("output_audio.delta")
        await phone.wait(7 * AGENT_WORD_S - early)
        await phone.say("Yeah.")
        await phone.until("response.done", 2)
        assert phone.conversation[2] == ("user", "Yeah.")


async def test_a_distant_talker_does_not_disturb_the_reply():
    async with calling() as phone:
        await counting(phone)
        await phone.say("Pass me the salt please.", peak=0.012)
        await phone.until("response.done")
        assert phone.conversation == [("user", "Count."), ("assistant", COUNT)]


# Echo and phantom words


@pytest.mark.parametrize("delay", [0.06, 0.25, 0.5])
async def test_the_agent_does_not_hear_its_own_echo(delay):
    async with calling() as phone:
        phone.echo_gain, phone.echo_delay_s = 10 ** (-15 / 20), delay
        await counting(phone)
        await phone.until("response.done")
        await phone.wait(2)
        assert phone.conversation == [("user", "Count."), ("assistant", COUNT)]
        assert len(phone.of("speech_started")) == 1
        sounding = np.flatnonzero(phone.loudness() > 0.02)
        assert np.diff(sounding).max() == 1


async def test_an_echo_whose_delay_changes_between_replies_is_not_heard_either():
    async with calling() as phone:
        phone.echo_gain = 10 ** (-10 / 20)
        phone.engines.llm.answer = lambda _: COUNT
        for number, delay in enumerate([0.16, 0.2, 0.12], 1):
            phone.echo_delay_s = delay
            await phone.say("Count.")
            await phone.until("response.done", number)
            await phone.wait(0.7)
        assert phone.outcomes == ["completed"] * 3
        assert len(phone.of("speech_started")) == 3


async def test_a_real_voice_gets_through_the_echo():
    async with calling() as phone:
        phone.echo_gain = 10 ** (-15 / 20)
        await counting(phone, 2.5)
        await phone.say("Please tell me something else.")
        await phone.until("response.done", 2)
        assert phone.outcomes == ["cancelled", "completed"]
        assert phone.conversation[2][1].endswith("tell me something else.")


@pytest.mark.parametrize("sound", ["zeros", "fan", "clicks"])
async def test_sounds_without_words_get_no_turn_and_no_reply(sound):
    noise = np.random.default_rng(3).normal(0, 0.05, 8 * RATE)
    samples = {"zeros": 0 * noise, "fan": noise, "clicks": noise * (np.arange(len(noise)) % 6000 < 400)}[sound]
    async with calling() as phone:
        await phone.stream(samples)
        await phone.wait(2)
        assert not phone.of("committed") and not phone.of("response.created")
        await phone.say("Thank you.")
        await phone.until("response.done")
        assert phone.conversation[0] == ("user", "Thank you.")
