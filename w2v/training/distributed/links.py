"""Carries rows between ranks. Links only move bytes: since the receiver makes all sums,
the result cannot depend on the library or on the shape of the network."""

import functools
import socket
from typing import Any

import numpy as np

from w2v.devices.ranks import MpiRanks


class HostLink:
    """MPI, between arrays in host memory."""

    name = "MPI"
    batch_floats = 2**16  # stays in the cache
    xp: Any = np

    def __init__(self, ranks: MpiRanks) -> None:
        self.ranks = ranks

    def deal(self, parts: Any) -> Any:
        """Sends `parts[r]` to rank r. Returns what each rank sent to this one."""
        received = np.empty_like(parts)
        self.ranks.comm.Alltoall(parts, received)
        return received

    def collect(self, part: Any) -> Any:
        """Every rank's `part`, stacked."""
        received = np.empty((self.ranks.count, *part.shape), part.dtype)
        self.ranks.comm.Allgather(part, received)
        return received

    def to_host(self, array: Any) -> np.ndarray:
        return array

    def finish(self) -> None:
        """Wait for the device."""


class StagedLink(HostLink):
    """MPI, between arrays on GPUs, by way of the host."""

    batch_floats = 2**24

    def __init__(self, ranks: MpiRanks) -> None:
        import cupy

        self.ranks, self.xp = ranks, cupy

    def deal(self, parts: Any) -> Any:
        return self.xp.asarray(super().deal(parts.get()))

    def collect(self, part: Any) -> Any:
        return self.xp.asarray(super().collect(part.get()))

    def to_host(self, array: Any) -> np.ndarray:
        return array.get()

    def finish(self) -> None:
        self.xp.cuda.get_current_stream().synchronize()


class NcclLink(StagedLink):
    """NCCL, from card to card. It needs a GPU for each rank."""

    name = "NCCL"

    def __init__(self, ranks: MpiRanks) -> None:
        from cupy.cuda import nccl

        super().__init__(ranks)
        self._nccl = nccl
        address = ranks.gather(None if ranks.rank else nccl.get_unique_id())[0]
        with ranks.or_abort():
            self._comm = nccl.NcclCommunicator(ranks.count, address, ranks.rank)

    def deal(self, parts: Any) -> Any:
        received, stream = self.xp.empty_like(parts), self.xp.cuda.get_current_stream().ptr
        content = parts[0].size, self._nccl.NCCL_FLOAT32
        self._nccl.groupStart()
        for rank in range(self.ranks.count):
            self._comm.send(parts[rank].data.ptr, *content, rank, stream)
            self._comm.recv(received[rank].data.ptr, *content, rank, stream)
        self._nccl.groupEnd()
        return received

    def collect(self, part: Any) -> Any:
        received = self.xp.empty((self.ranks.count, *part.shape), part.dtype)
        stream = self.xp.cuda.get_current_stream().ptr
        content = part.size, self._nccl.NCCL_FLOAT32
        self._comm.allGather(part.data.ptr, received.data.ptr, *content, stream)
        return received


@functools.cache  # NCCL takes a second or so to connect
def open_link(ranks: MpiRanks, gpu: int | None) -> HostLink:
    """The fastest link between the ranks' devices, of which `gpu` is the current one."""
    if gpu is None:
        return HostLink(ranks)
    import cupy

    cards = ranks.gather((socket.gethostname(), cupy.cuda.Device().pci_bus_id))
    if len(set(cards)) == ranks.count:
        from cupy.cuda import nccl  # if NCCL is missing, this warns and says how to install it

        if all(ranks.gather(nccl.available)):
            return NcclLink(ranks)
    return StagedLink(ranks)
