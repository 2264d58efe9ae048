"""Dialogues from a manifest, with a row for each turn."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from antiphon.benchmarks.suites.mtalk.dialogues import ABBREVIATED, PLAIN, Line, Script, Tier, in_order
from antiphon.errors import InputError
from antiphon.tables import ANY_CASE, AudioPath, Row, read_table


def _spelled_out(tier: object) -> object:
    return ABBREVIATED.get(name := tier.strip().lower(), name) if isinstance(tier, str) else tier


class Turn(Row):
    file: AudioPath
    dialogue: str
    turn: int = Field(ge=1)
    tier: Annotated[Tier, BeforeValidator(_spelled_out)] | None = None
    scenario: str = ""
    text: str = ""
    cue: str = ""
    condition: Annotated[str, ANY_CASE] = "plain"  # as `bench synth` writes it

    @property
    def its_tier(self) -> Tier:
        if self.tier or self.condition == "plain":
            return self.tier or PLAIN
        kinds = {part.partition(":")[0] for part in self.condition.split("+")}
        return "paralinguistic" if kinds <= {"speed", "fillers", "pause", "female", "male"} else "ambient"


def read_manifest(path: Path) -> list[Script]:
    dialogues: dict[tuple[Tier, str], dict[int, Turn]] = {}
    for row in read_table(path, Turn):
        if (other := dialogues.setdefault((row.its_tier, row.dialogue), {}).setdefault(row.turn, row)) is not row:
            which = f"turn {row.turn} of the {row.its_tier} dialogue {row.dialogue!r}"
            raise InputError(f"{row.place}: {which} is also on line {other.line_number}")
    return [_script(tier, number, turns) for (tier, number), turns in dialogues.items()]


def _script(tier: Tier, number: str, turns: dict[int, Turn]) -> Script:
    rows = [turns[turn] for turn in sorted(turns)]
    lines = {row.turn: Line(row.text or None, row.file) for row in rows}
    questions = in_order(lines, f"{rows[0].place}: the {tier} dialogue {number!r}")
    if len(scenarios := {row.scenario for row in rows} - {""}) > 1:
        raise InputError(f"{rows[0].place}: the {tier} dialogue {number!r} has the scenarios {sorted(scenarios)}")
    cues = (row.cue or ("" if row.condition == "plain" else row.condition) for row in rows)
    return Script(tier, number, next(iter(scenarios), ""), questions, "; ".join(filter(None, dict.fromkeys(cues))))
