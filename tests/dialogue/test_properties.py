"""Whatever happens, in whatever order."""

import asyncio

import looptime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.dialogue.floor import CONTEST_S, VERDICT_S, Action, Floor
from antiphon.dialogue.hearing.meaning import Meaning
from antiphon.errors import EngineError
from tests.phone import calling
from tests.scenes import cough
from tests.scripted import AGENT_WORD_S

STEP_S = 0.05
FACTS = st.one_of(
    st.tuples(st.sampled_from(["voice", "voice", "start reply", "reply audible", "end reply", "client commits"])),
    st.tuples(st.just("partial"), st.sampled_from(Meaning)),
    st.tuples(st.just("verdict"), st.sampled_from(Meaning), st.floats(0, 2)),
    st.tuples(st.just("time"), st.sampled_from([1, 2, 5, 12, 70])),
)


class World:
    """Tells a floor facts, and checks that each action makes sense where it comes."""

    def __init__(self, interruptible):
        self.floor, self.now = Floor(), 0.0
        self.floor.interruptible, self.floor.check_in_after = interruptible, 3.0
        self.voice = self.listening = self.announced = self.prepared = self.replying = False
        self.giving_way_since = None

    def tell(self, fact, *details):
        floor = self.floor
        if fact == "voice":
            self.voice, self.prepared = not self.voice, False
            self.do((floor.voice_started if self.voice else floor.voice_stopped)(self.now))
        elif fact == "partial":
            self.do(floor.heard_so_far(*details))
        elif fact == "verdict":
            floor.assessed(*details)
        elif fact == "start reply" and not self.replying:
            self.replying = True
            floor.reply_started(answers_turn=True)
        elif fact == "reply audible":
            floor.reply_audible(self.now)
        elif fact == "end reply" and self.replying:
            self.replying, self.giving_way_since = False, None
            floor.reply_ended(self.now)
        elif fact == "client commits":
            self.do(floor.drop_turn())
            self.listening = self.announced = self.prepared = False
        elif fact == "time":
            for _ in range(*details):
                self.now += STEP_S
                self.do(floor.tick(self.now))
                assert self.giving_way_since is None or self.now - self.giving_way_since <= CONTEST_S + 2 * STEP_S

    def do(self, actions):
        for action in actions:
            match action:
                case Action.LISTEN:
                    assert not self.listening
                    self.listening = True
                case Action.ANNOUNCE:
                    assert self.listening and not self.announced
                    self.announced = True
                case Action.PREPARE:
                    assert self.announced and not (self.prepared or self.voice or self.replying)
                    self.prepared = True
                case Action.COMMIT | Action.DISCARD:
                    assert self.listening and not self.voice and self.giving_way_since is None
                    assert action is Action.DISCARD or self.announced
                    assert action is Action.DISCARD or not (self.replying and self.floor.interruptible)
                    self.listening = self.announced = self.prepared = False
                case Action.DUCK | Action.HOLD:
                    assert self.replying and self.listening and not self.announced and self.floor.interruptible
                    self.giving_way_since = self.giving_way_since or self.now
                case Action.RESUME:
                    assert self.replying and self.giving_way_since is not None
                    self.giving_way_since = None
                case Action.YIELD:
                    assert self.replying and self.announced and self.floor.interruptible
                    self.replying, self.giving_way_since = False, None
                case Action.CHECK_IN:
                    assert not (self.listening or self.replying)
                case _:
                    assert self.listening


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(FACTS, min_size=8, max_size=40), st.booleans())
def test_the_floor_acts_sensibly_and_never_waits_for_ever(facts, interruptible):
    world = World(interruptible)
    for fact in facts:
        world.tell(*fact)
    if world.voice:
        world.tell("voice")
    world.tell("time", round(VERDICT_S / STEP_S) + 1)
    assert not world.listening and not world.floor.user_active and world.giving_way_since is None


STORY = "Once there was a fox. It ran far, and then it came home."
MOVES = st.one_of(
    st.tuples(st.just("say"), st.sampled_from(["Tell me.", "Yeah.", "Stop.", "and then", "What about the owl?"])),
    st.tuples(st.just("wait"), st.sampled_from([0.1, 0.24, 0.5, 1.3, 2.2])),
    st.tuples(st.just("drop out"), st.sampled_from([0.3, 1.0])),
    st.tuples(
        st.just("send"),
        st.sampled_from(
            ["response.create", "response.cancel", "input_audio_buffer.commit", "input_audio_buffer.clear"]
        ),
    ),
    st.tuples(st.just("slow"), st.sampled_from(["asr", "llm", "tts"])),
    st.tuples(st.sampled_from(["cough", "break the model"]), st.none()),
)


async def converse(moves, anticipates):
    async with calling(backchannels=True) as phone:
        scripts, phone.engines.turn.instant = [], anticipates
        phone.engines.llm.answer = lambda _: scripts.pop() if scripts else STORY
        for move, detail in moves:
            if move == "cough":
                await phone.stream(cough())
            elif move == "break the model":
                scripts.append([" Once", " there", " was", EngineError("broken")])
            elif move == "slow":
                getattr(phone.engines, detail).delay = 0.3
            elif move == "drop out":
                await asyncio.sleep(detail)
            else:
                await getattr(phone, move)(detail)
        await asyncio.sleep(40)
        assert not phone.connection.call.driver.responding
        settled = list(phone.events)
        await phone.type("Go on.")
        await phone.send("response.create")
        await asyncio.sleep(20)
    assert asyncio.all_tasks() == {asyncio.current_task()}
    return phone, settled


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(MOVES, min_size=4, max_size=12), st.booleans())
def test_responses_end_once_no_stale_audio_plays_and_the_history_is_what_was_heard(moves, anticipates):
    with asyncio.Runner(loop_factory=lambda: looptime.new_event_loop(noop_cycles=2)) as runner:
        phone, settled = runner.run(converse(moves, anticipates))

    current, sent_s = None, 0.0
    for event in settled:
        if event["type"] == "response.created":
            assert current is None
            current, sent_s = event["response"]["id"], 0.0
        elif event["type"] == "response.output_audio.delta":
            assert event["response_id"] == current
            sent_s += len(event["delta"]) * 3 / 4 / 48000
        elif event["type"] == "response.done":
            assert event["response"]["id"] == current
            current, output = None, event["response"]["output"]
            words = output[0]["content"][0]["transcript"].split() if output else []
            # A word counts once its middle has played, and what is still in the lead has not.
            assert len(words) == pytest.approx(sent_s / AGENT_WORD_S - 0.14, abs=0.66)
    assert current is None

    assert phone.outcomes[-1] in ("completed", "failed")
    history = phone.conversation[: [text for _, text in phone.conversation].index("Go on.") + 1]
    assert phone.engines.llm.prompts[-1][1:] == history
    assert phone.engines.tts.open_speakers == phone.engines.llm.open_chats == 0
