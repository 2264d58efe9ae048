"""What every engine that runs on torch does first, in its worker."""

from antiphon.engines.kind import Device
from antiphon.engines.models.device import choose_device


def prepare_torch(device: Device, threads: int) -> str:
    """The name of the device to run on."""
    import torch  # here, so that this module can be imported without it

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    return choose_device(device, has_cuda=torch.cuda.is_available(), library="torch")
