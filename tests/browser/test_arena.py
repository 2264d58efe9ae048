from types import SimpleNamespace

from playwright.async_api import expect

from antiphon.benchmarks.suites.mtalk.dialogues import dialogues_of
from antiphon.benchmarks.suites.mtalk.polling import Poll
from antiphon.benchmarks.suites.mtalk.suite import MTalk
from antiphon.benchmarks.suites.mtalk.votes import read_votes
from antiphon.cli.arena import ListeningRoom
from antiphon.server import serving
from antiphon.server.invitation import link_to_page
from antiphon.settings import Settings
from tests import scripted
from tests.benchmarks.mtalk_data import write_results


async def test_a_person_listens_and_votes_by_keyboard(chromium, tmp_path, monkeypatch):
    monkeypatch.setattr("antiphon.benchmarks.suites.mtalk.sound.PAUSE_S", 0.05)
    run, votes = MTalk.find(write_results(tmp_path, numbers=["1-1"], tiers=["amb"], turns=1)), tmp_path / "votes.jsonl"
    settings = Settings(port=0, api_key="sesame")
    room = ListeningRoom(settings, Poll(dialogues_of([run]), votes, test=True))
    with serving.listen(settings) as listener:
        async with serving.answering(room, listener):
            page = (await chromium(SimpleNamespace(engines=scripted.engines()), "Hello.")).page
            await page.goto(link_to_page(settings, listener, room.guard.secrets, signs_in=True))
            await expect(page.locator("#asked")).to_have_text("<b>Question</b> 1 of 1-1?")
            await expect(page.locator("#heard-B")).to_have_text("Not heard yet")
            for key, side in ("1A", "2B"):
                await page.keyboard.press("a")  # too soon
                await page.keyboard.press(key)
                await expect(page.locator(f"#heard-{side}")).to_have_text("Heard")
            await page.keyboard.press("b")
            await expect(page.locator("#done")).to_be_visible()
    assert [(vote.choice, vote.test) for vote in read_votes(votes)[0]] == [("B", True)]
