"""The benchmark's folders, `VERSION/SUBSET/ID/`, which hold its data and a system's outputs alike."""

import re
from collections import Counter
from pathlib import Path

from antiphon.benchmarks.runs import Item
from antiphon.benchmarks.runs.journal import PLAN
from antiphon.errors import InputError

INPUT, OUTPUT, WORDS = "input.wav", "output.wav", "output.json"
CLEAN = "clean_"  # before each of those three, for the same item without its overlap
PAUSE, TURN, INTERRUPT, METADATA = "pause.json", "turn_taking.json", "interrupt.json", "metadata.json"
HUMAN = "icc_gt_distribution.json"
OUTPUTS = "outputs"  # in a run's folder
STARTER_MARK = "starter.txt"  # so that its outputs are known wherever they are moved
GIVEN = (INPUT, CLEAN + INPUT, PAUSE, TURN, INTERRUPT, METADATA, "transcription.json", STARTER_MARK)

OVERLAPS = {
    "user_interruption": "overlap-interruption",
    "user_backchannel": "overlap-backchannel",
    "talking_to_other": "overlap-side-talk",
    "background_speech": "overlap-background",
}
EXPECTED = (
    f"expected SUBSET/ID/{INPUT}, with {PAUSE}, {TURN} or {INTERRUPT} beside it,"
    f" or with SUBSET one of icc_backchannel, {', '.join(OVERLAPS)}"
)
_DEPTH = 4  # of an item below the folder that is given


def item_folders(root: Path) -> list[Path]:
    """In the order of their numbers. The outputs of a run that was put among the data are no part of it."""
    found, level = [], [root.resolve()]
    for _ in range(_DEPTH + 1):
        found += [folder for folder in level if any((folder / name).is_file() for name in (*GIVEN, OUTPUT, WORDS))]
        level = [below for folder in level for below in folder.glob("*") if _may_hold_items(below)]
    return sorted(found, key=lambda folder: re.sub(r"\d+", lambda number: number[0].zfill(12), str(folder)))


def items_in(folders: list[Path], root: Path) -> dict[Path, Item]:
    """An item's id is its place in the layout. Its group is empty if its subset is not known."""
    items = {}
    for folder in folders:
        group = subset_of(folder)
        files = {name: folder / name for name in GIVEN if name == INPUT or (folder / name).is_file()}
        items[folder] = Item(item_id(group, folder.parent.name, folder.name), group, files)
    if not any(item.group for item in items.values()):
        raise InputError(f"{root}: {EXPECTED}")
    if twice := [name for name, count in Counter(item.id for item in items.values()).items() if count > 1]:
        first, second, *_ = (folder for folder, item in items.items() if item.id == twice[0])
        raise InputError(f"{first} and {second} are the same item; give a folder that holds only one of them")
    return items


def item_id(group: str, subset: str, name: str) -> str:
    return f"{'v1_5' if is_overlap(group) else 'v1_0'}/{subset}/{name}"


def is_overlap(group: str) -> bool:
    return group in OVERLAPS.values()


def subset_of(folder: Path) -> str:
    """By its annotation, or else by the name above it, so that a missing annotation can be named."""
    name = folder.parent.name.lower()
    if (folder / INTERRUPT).is_file() or name.startswith("synthetic_user_interruption"):
        return "interruption"
    if (folder / TURN).is_file() or "turn_taking" in name:
        return "turn-taking"
    if (folder / PAUSE).is_file() or "pause_handling" in name:
        return next((f"pause-{corpus}" for corpus in ("candor", "synthetic") if corpus in name), "pause")
    overlap = next((group for subset, group in OVERLAPS.items() if subset in name), "")
    return overlap or ("backchannel" if "backchannel" in name else "")


def human_file(folder: Path, root: Path) -> Path | None:
    """The nearest to an item, up to the folder that is given: alone, or in `evaluation/` as the repository has it."""
    above = (place for place in folder.parents if place.is_relative_to(root.resolve()))
    return next(
        (file for place in above for file in (place / HUMAN, place / "evaluation" / HUMAN) if file.is_file()), None
    )


def _may_hold_items(path: Path) -> bool:
    ours = path.name == OUTPUTS and (path.parent / PLAN).is_file()
    return path.is_dir() and not ours and not path.name.startswith((".", "__MACOSX"))
