"""The meaning of `--device`, for the libraries that can use a GPU."""

from antiphon.engines.kind import Device
from antiphon.errors import InputError


def choose_device(wanted: Device, *, has_cuda: bool, library: str) -> str:
    if wanted == "cuda" and not has_cuda:
        raise InputError(f"the device is set to cuda, but {library} finds no CUDA GPU; use --device auto or cpu")
    return "cuda" if has_cuda and wanted != "cpu" else "cpu"
