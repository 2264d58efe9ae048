"""A converter and a model for child processes to import."""

import ctypes
import os
import signal
import time

from antiphon.engines.llm import Usage
from antiphon.engines.models.runtime import brake
from antiphon.errors import EngineError, InputError


def convert(source, target):
    """Copies the weights, unless the environment names a mishap for half way."""
    (target / "half").write_text(str(os.getpid()))
    match os.environ.get("MISHAP"):
        case "raise":
            raise ValueError("bad weights\nand more about them")
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "hang":
            time.sleep(60)
    (target / "whole").write_text((source / "weights").read_text())


class Model:
    def __init__(self, name):
        if name == "broken":
            raise InputError("its weights are missing")
        self._notes, self._states = [], 0

    def open(self):
        return State(self)

    def states(self):
        return self._states

    def note(self, text):
        self._notes.append(text)
        return self._notes

    def work_until(self, folder):
        """Makes `started`, and runs until there is a `go` or, as ONNX Runtime does, until it is stopped."""
        self.note("work")
        (folder / "started").touch()
        while not (folder / "go").exists():
            if brake.get().terminate:
                raise RuntimeError("stopped")
            time.sleep(0.005)
        return self._notes

    def fail(self):
        raise ValueError("first line\nsecond line")

    def hold_the_interpreter(self, folder):
        (folder / "started").touch()
        ctypes.PyDLL(None).sleep(60)

    def hang(self):
        time.sleep(60)

    def die(self):
        os._exit(3)


class State:
    def __init__(self, model):
        self._model, self._count = model, 0
        model._states += 1

    def count(self):
        self._count += 1
        return self._count

    def __del__(self):
        self._model._states -= 1


class Parrot:
    """A language model for `Stepwise` that repeats the conversation, and sticks after the word Wait."""

    def __init__(self, folder=None):
        self._words = None
        while folder and (folder / "hold").exists():
            time.sleep(0.005)

    def open(self):
        return Parrot()

    def read_ahead(self, prompt):
        return False

    def step(self, prompt):
        if prompt:
            self._words = [f" {message.text.strip()}" for message in prompt.messages[1:] if message.role == "user"]
            self._sticks = self._words[-1] == " Wait."
        elif self._words is None:
            raise EngineError("this reply was lost")
        if not self._words and self._sticks:
            time.sleep(60)
        return self._words.pop(0) if self._words else None, Usage()
