"""What there is to run on. Looking costs no import of torch on a machine with no GPU driver."""

import logging
import os
from importlib.util import find_spec
from pathlib import Path

from hptclassify.errors import needs_full_install

_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA, AMD, WSL
_BYTES_EACH = 2**25  # of input, to repay a process's start
_CPUS_EACH, _MOST_FOR_A_GPU = 2, 8


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def visible_gpus() -> int:
    if not any(Path(driver).exists() for driver in _DRIVERS) or not find_spec("torch"):
        return 0
    import torch

    return torch.cuda.device_count()


def resolve(device: str) -> str:
    """The device to use, which is known to work."""
    if device == "cpu" or (device == "auto" and not visible_gpus()):
        return "cpu"
    with needs_full_install():
        from hptclassify.ensemble.runtime import pytorch
    if device != "auto":
        pytorch.torch_device(device)
        return device
    if fault := pytorch.fault_of("cuda"):
        logging.getLogger("hptclassify").warning("running on the CPU, since the GPU cannot be used: %s", fault)
        return "cpu"
    return "cuda"


def gpu_processes(gpus: int, cpus: int, input_bytes: int) -> int:
    """One for each GPU, and more on a large input, where Python's work on the text would leave the GPUs idle."""
    each = min(cpus // (_CPUS_EACH * gpus), input_bytes // (_BYTES_EACH * gpus), _MOST_FOR_A_GPU)
    return gpus * max(each, 1)
