"""The device that this process trains on, and the other processes that `torchrun` started with it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import distributed

from detector.models.adapters.torch_support import torch_device
from detector.system.hardware import Device, cores, keep_freed_memory

Shared = TypeVar("Shared")


@dataclass(frozen=True)
class DistributedContext:
    device: torch.device
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        """The one process that prints, validates and writes."""
        return self.rank == 0

    @property
    def dtype(self) -> torch.dtype:
        """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        return torch.bfloat16 if native else torch.float32

    def highest(self, *values: float) -> list[float]:
        """Each value's maximum over the processes, so that all take the same decision."""
        if self.processes == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.tolist()

    def from_leader(self, value: Shared) -> Shared:
        box = [value]
        if self.processes > 1:
            distributed.broadcast_object_list(box, device=torch.device("cpu"))
        return box[0]


@contextmanager
def distributed_context(wanted: str | None) -> Iterator[DistributedContext]:
    """With no device named, takes the fastest one."""
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    choice, processes = Device.parse(wanted or best), int(os.environ.get("WORLD_SIZE", 1))
    if processes > 1 and choice.kind == "cuda":
        choice = Device("cuda", int(os.environ["LOCAL_RANK"]))
    device = torch_device(choice)
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    keep_freed_memory()
    if processes == 1:
        yield DistributedContext(device)
        return
    torch.set_num_threads(max(1, cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))))
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield DistributedContext(device, distributed.get_rank(), processes)
    finally:
        distributed.destroy_process_group()
