import json

import httpx2
import pytest

from antiphon.benchmarks.suites.mtalk.dialogues import dialogues_of
from antiphon.benchmarks.suites.mtalk.polling import Poll
from antiphon.benchmarks.suites.mtalk.suite import MTalk
from antiphon.benchmarks.suites.mtalk.votes import read_votes
from antiphon.cli import main
from antiphon.cli.arena import ListeningRoom
from antiphon.errors import InputError
from antiphon.server.client_secrets import ClientSecrets
from antiphon.settings import Settings
from tests.benchmarks.mtalk_data import write_results

VOTER = {"voter": "0123456789abcdef"}


@pytest.fixture
def votes(tmp_path):
    return write_results(tmp_path, tiers=["sem"]) / "votes.jsonl"


def room_of(votes, **settings):
    return ListeningRoom(Settings(**settings), Poll(dialogues_of([MTalk.find(votes.parent)]), votes))


def visit(room):
    return httpx2.AsyncClient(transport=httpx2.ASGITransport(room.app), base_url="http://localhost")


async def vote(page, choice="A"):
    ticket = (await page.post("/ballots", json=VOTER)).json()["ticket"]
    return ticket, await page.post(f"/ballots/{ticket}/vote", json={"choice": choice})


async def test_nothing_that_the_page_gets_names_a_system_and_the_sides_vary(votes):
    sizes = set()
    async with visit(room_of(votes)) as page:
        answers = [await page.get("/")]
        for _ in range(30):
            answers.append(await page.post("/ballots", json=VOTER))
            answers.append(await page.get(f"/ballots/{answers[-1].json()['ticket']}/A"))
            sizes.add(len(answers[-1].content))
        for file in (votes.parent / "Yak-Omni").iterdir():
            file.write_text("damaged")
        answers += [await page.get(f"/ballots/{answers[1].json()['ticket']}/{side}") for side in "AB"]
    assert len(sizes) == 2 and sorted(answer.status_code for answer in answers[-2:]) == [200, 500]
    told = b"".join(answer.content + str(answer.headers).encode() for answer in answers)
    assert b"Zebra" not in told and b"Yak-" not in told and b"rather long" not in told


async def test_votes_outlast_a_kill_and_none_is_cast_twice(votes):
    async with visit(room_of(votes)) as page:
        ticket, _ = await vote(page)
        assert (await page.post(f"/ballots/{ticket}/vote", json={"choice": "B"})).status_code == 204
    votes.write_bytes(before := votes.read_bytes() + votes.read_bytes()[:40])
    async with visit(room_of(votes)) as page:
        assert (await page.post(f"/ballots/{ticket}/vote", json={"choice": "B"})).status_code == 410
        await vote(page, "tie")
        assert (await page.post("/ballots", json=VOTER)).json() == {"voted": 2, "pairs": 2, "test": False}
    stored, damaged = read_votes(votes)
    assert ([each.choice for each in stored], damaged) == (["A", "tie"], 1)
    assert len({each.dialogue for each in stored}) == 2 and votes.read_bytes().startswith(before)


async def test_a_vote_that_cannot_be_stored_can_be_sent_again(votes):
    async with visit(room_of(votes)) as page:
        votes.unlink(), votes.mkdir()
        ticket, refused = await vote(page)
        votes.rmdir()
        await page.post(f"/ballots/{ticket}/vote", json={"choice": "A"})
    assert (refused.status_code, len(read_votes(votes)[0])) == (507, 1)


@pytest.mark.parametrize(("text", "said"), [('{"format_version": 2}', "format 1 only"), ("My notes", "not a file of")])
def test_another_file_is_never_added_to(votes, text, said):
    votes.write_text(text)
    with pytest.raises(InputError, match=said):
        room_of(votes)
    assert votes.read_text() == text


async def test_it_is_guarded_as_the_server_is(votes, capsys):
    async with visit(room_of(votes)) as page:
        ticket = (await page.post("/ballots", json=VOTER)).json()["ticket"]
        for headers in ({"Host": "other.example"}, {"Origin": "https://other.example"}):
            assert (await page.post("/ballots", json=VOTER, headers=headers)).status_code == 403
            assert (await page.get(f"/ballots/{ticket}/A", headers=headers)).status_code == 403
            assert (
                await page.post(f"/ballots/{ticket}/vote", json={"choice": "A"}, headers=headers)
            ).status_code == 403
        assert (await page.post("/ballots", content=json.dumps(VOTER) + " " * 2**21)).status_code == 413
        assert (await page.post(f"/ballots/{ticket}/vote", json={"choice": "C"})).status_code == 400
    async with visit(room := room_of(votes, api_key="sesame")) as page:
        link, _ = room.guard.secrets.make(60, {})
        for key, status in [("wrong", 401), ("sesame", 200), (link, 200)]:
            answer = await page.post("/ballots", json=VOTER, headers={"Authorization": f"Bearer {key}"})
            assert answer.status_code == status
    assert ClientSecrets("sesame").session_of(link) is None
    assert main(["bench", "arena", str(votes.parent), "--host", "0.0.0.0"]) == 1
    assert "needs an API key" in capsys.readouterr().err and not votes.read_text()
