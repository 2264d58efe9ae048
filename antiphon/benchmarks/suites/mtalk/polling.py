"""Which pair a person hears next, and their vote on it. Nothing that it gives out names a system."""

import datetime
import random
import secrets
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from antiphon.benchmarks.runs.disk import append_line, writing
from antiphon.benchmarks.suites.mtalk.dialogues import Dialogue
from antiphon.benchmarks.suites.mtalk.matches import Match, all_matches
from antiphon.benchmarks.suites.mtalk.votes import Choice, Entrant, Pairing, Vote, read_votes
from antiphon.errors import InputError

OPEN_BALLOTS = 10_000  # beyond this, the oldest lapses


@dataclass(frozen=True)
class Ballot:
    ticket: str
    voter: str
    match: Match  # as A and B


class Poll:
    """Its methods may be called from several threads."""

    def __init__(self, dialogues: Sequence[Dialogue], file: Path, *, test: bool = False) -> None:
        self.matches, self.test = all_matches([dialogue for dialogue in dialogues if dialogue.audible]), test
        if not self.matches:
            raise InputError("an arena needs the audio of two systems that held the same dialogue; give a DIR for each")
        self._file, self._lock, self._chance = file, threading.Lock(), random.SystemRandom()
        self._ballots: dict[str, Ballot] = {}
        self._voters: defaultdict[Pairing, set[str]] = defaultdict(set)
        with writing(file):  # so that this fails before anyone has listened
            file.open("ab").close()
        for vote in read_votes(file)[0]:
            if vote.test == test and vote.pairing in self.matches and self.matches[vote.pairing].as_heard_in(vote):
                self._voters[vote.pairing].add(vote.voter)

    def next_for(self, voter: str, skipped: str = "") -> tuple[Ballot | None, int]:
        """The least heard of the pairs that are new to the voter, on random sides, and how many they have voted on."""
        with self._lock:
            new = [pairing for pairing in self.matches if voter not in self._voters[pairing]]
            if not new:
                return None, len(self.matches)
            unwanted = self._ballots[skipped].match.pairing if skipped in self._ballots else None
            pairing = min(new, key=lambda each: (each == unwanted, len(self._voters[each]), self._chance.random()))
            match = self._chance.choice([self.matches[pairing], self.matches[pairing].swapped()])
            ballot = Ballot(secrets.token_hex(16), voter, match)
            self._ballots[ballot.ticket] = ballot
            if len(self._ballots) > OPEN_BALLOTS:
                del self._ballots[next(iter(self._ballots))]
            return ballot, len(self.matches) - len(new)

    def ballot(self, ticket: str) -> Ballot | None:
        return self._ballots.get(ticket)

    def cast(self, ballot: Ballot, choice: Choice) -> None:
        """A voter's first vote on a pair stands, so a request can safely be sent again."""
        a, b = (Entrant(system=side.system, replies=side.digest) for side in ballot.match)
        now, dialogue = datetime.datetime.now(datetime.UTC).replace(microsecond=0), ballot.match.first.id
        vote = Vote(voter=ballot.voter, time=now, dialogue=dialogue, a=a, b=b, choice=choice, test=self.test)
        with self._lock:
            if vote.voter not in self._voters[vote.pairing]:
                append_line(self._file, vote.model_dump_json())
                self._voters[vote.pairing].add(vote.voter)
