"""What stock clients send before they have read the server's latest events, and what they cannot bear to read."""

import pytest

from tests.phone import calling
from tests.scenes import counting, errors, session

pytestmark = pytest.mark.looptime


async def taken_back(phone):
    """Returns the id of a reply that the server has deleted."""
    await counting(phone, seconds=0.1)
    await phone.say("But only to three.")
    return (await phone.until("item.deleted"))["item_id"]


@pytest.mark.parametrize("transcription", [{}, {"language": "en"}, {"model": None}])
async def test_the_transcription_always_names_a_model(transcription):
    async with calling() as phone:
        await phone.update(audio={"input": {"transcription": None}})
        await phone.update(audio={"input": {"transcription": transcription}})
        for described in (phone.events[0]["session"], session(phone)):
            assert described["audio"]["input"]["transcription"]["model"] == "default"


@pytest.mark.parametrize("by_id", [False, True])
async def test_cancels_may_cross_the_end_of_an_interrupted_reply(by_id):
    async with calling() as phone:
        await counting(phone)
        await phone.say("Wait a moment please")
        fields = {"response_id": (await phone.until("response.done"))["response"]["id"]} if by_id else {}
        await phone.send("response.cancel", **fields)
        await phone.send("response.cancel", **fields)
        await phone.until("response.done", 2)
        assert not errors(phone)
        await phone.send("response.cancel", **fields)
        assert errors(phone) == ["response_cancel_not_active"] and phone.outcomes == ["cancelled", "completed"]


async def test_a_late_cancel_of_the_interrupted_reply_spares_the_next():
    async with calling() as phone:
        await counting(phone)
        await phone.say("Wait a moment please.")
        await phone.until("response.created", 2)
        await phone.send("response.cancel", response_id=phone.of("response.done")[0]["response"]["id"])
        await phone.until("response.done", 2)
        assert not errors(phone) and phone.outcomes == ["cancelled", "completed"]


async def test_a_reply_that_both_sides_delete_is_reported_deleted_once():
    async with calling() as phone:
        reply = await taken_back(phone)
        await phone.send("conversation.item.delete", item_id=reply)
        assert not errors(phone) and [event["item_id"] for event in phone.of("item.deleted")].count(reply) == 1


async def test_retrieving_a_deleted_reply_does_not_bring_it_back():
    async with calling() as phone:
        reply = await taken_back(phone)
        await phone.send("conversation.item.retrieve", item_id=reply)
        retrieved, deleted = phone.events[-2:]
        assert retrieved["item"]["id"] == reply
        assert (deleted["type"], deleted["item_id"]) == ("conversation.item.deleted", reply)
