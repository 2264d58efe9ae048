"""Writes the caller's lines to a folder, in the default voice: `python -m tests.stock_clients.record FOLDER`."""

import sys
from pathlib import Path

import soundfile

from antiphon.recital import recite_all
from antiphon.settings import Settings
from tests.stock_clients.caller import RATE
from tests.stock_clients.conversation import SPOKEN_LINES, file_of

if __name__ == "__main__":
    folder, settings = Path(sys.argv[1]), Settings()
    folder.mkdir(parents=True, exist_ok=True)
    for line, audio in zip(
        SPOKEN_LINES, recite_all(SPOKEN_LINES, settings.menu.voices[0], settings.machine), strict=True
    ):
        soundfile.write(file_of(line, folder), audio.at(RATE), RATE, "PCM_16")
