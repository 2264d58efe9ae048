"""What the server does for the page: the timeline's events, ratings and reports."""

import json

import numpy as np
import pytest
from websockets.asyncio.client import connect

from antiphon.metrics.ratings import SUFFIX
from tests.servers import eventually


async def talk(server, query=""):
    """Returns the timeline of a call with one exchange, and the reply's id."""
    entries = []
    async with connect(f"{server.url}?timeline=true&{query}", proxy=None) as call:
        await call.send(json.dumps({"type": "input_audio_buffer.append", "audio": server.speech("<b>Hello</b>.")}))
        async for text in call:
            event = json.loads(text)
            entries += [event["entry"]] if event["type"] == "antiphon.timeline" else []
            ended = [entry["item"] for entry in entries if entry["type"] == "ended"]
            if ended and event["type"] == "antiphon.turn_taking":
                break
    return entries, ended[0]


@pytest.mark.parametrize(("query", "stored"), [("consent=true", True), ("consent=false", False), ("", False)])
async def test_a_rating_is_stored_only_with_consent_even_after_the_call(start, tmp_path, query, stored):
    server = await start(record=tmp_path, record_all=True)
    entries, item = await talk(server, query)
    await eventually(lambda: server.gateway.admission.calls == 0)
    rating = {"call": entries[0]["call"], "item": item, "question": "relevance", "score": 4}
    assert (await server.post("/page/ratings", json=rating)).json() == {"stored": stored}
    assert [json.loads(path.read_text()) for path in tmp_path.glob(f"*{SUFFIX}")] == [rating | {"format": 1}] * stored
    assert bool(list(tmp_path.iterdir())) == (query != "consent=false")


@pytest.mark.parametrize("wrong", [{"call": "../x"}, {"score": 5}, {"question": "beauty"}, {"item": "=1+1"}])
async def test_a_bad_rating_is_refused(start, tmp_path, wrong):
    rating = {"call": "0", "item": "item_0", "question": "relevance", "score": 4} | wrong
    assert (await (await start(record=tmp_path)).post("/page/ratings", json=rating)).status_code == 400


async def test_a_report_is_made_from_what_the_page_sends(start):
    server = await start()
    entries, _ = await talk(server)
    parts = {
        "timeline": "".join(json.dumps(entry) + "\n" for entry in entries),
        "audio": np.zeros(64000, "<i2").tobytes(),
    }
    report = (await server.post("/page/report", files=parts)).json()
    assert report["figures"]["speakers"]["agent"]["words"] == 3
    assert "&lt;b&gt;Hello" in report["html"] and "audio/mpeg" in report["html"]
    refused = await server.post("/page/report", files={"timeline": "nonsense\n"})
    assert refused.status_code == 400 and "not JSON" in refused.text
