"""What a client is told of an engine's failure, and how much it can make the server hold."""

import weakref

import pytest

from antiphon.dialogue.program import Program
from tests.phone import calling
from tests.scenes import ask, errors, message

pytestmark = pytest.mark.looptime

MISHAP = FileNotFoundError("/secret/weights")


@pytest.mark.parametrize("stage", ["llm", "tts", "asr"])
async def test_an_unforeseen_failure_is_told_to_the_log_alone(stage, caplog):
    async with calling() as phone:
        if stage == "llm":
            phone.engines.llm.answer = lambda _: [MISHAP]
        else:
            getattr(phone.engines, stage).error = MISHAP
        await phone.say("Hello.")
        await phone.until("error")
        assert "secret" not in str(phone.events) and "/secret/weights" in caplog.text


async def test_references_cannot_make_a_context_larger_than_a_history_can_be():
    async with calling() as phone:
        await phone.send("conversation.item.create", item=message("word " * 20_000, id="long"))
        await phone.send("response.create", response={"input": [{"type": "item_reference", "id": "long"}] * 30})
        assert errors(phone) == ["invalid_value"]
        assert (await ask(phone, "Hi."))["status"] == "completed"


async def test_items_that_have_left_the_history_are_not_kept_for_the_hooks():
    async def on_turn(call, turn):
        pass

    async with calling(program=Program(on_turn=[on_turn])) as phone:
        await phone.send("conversation.item.create", item=message("Hello.", id="gone"))
        gone = weakref.ref(phone.connection.call.history.items[0])
        await phone.send("conversation.item.delete", item_id="gone")
        await phone.type("Hello again.")
        assert gone() is None
