"""A converter and a model for child processes to import."""

import ctypes
import os
import signal
import time

from antiphon.engines.models.runtime import brake
from antiphon.errors import InputError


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
