"""A session on the ranks of an mpi4py communicator."""

from __future__ import annotations

import ctypes
import time
from typing import Any

from . import _locate
from ._session import Session, Settings

_SECONDS_OF_PATIENCE = 5.0


class RanksSession(Session):
    spans_ranks = True

    def __init__(self, settings: Settings, comm: Any) -> None:
        from mpi4py import MPI

        if not isinstance(comm, MPI.Intracomm) or comm == MPI.COMM_NULL:
            raise TypeError(f"comm must be an mpi4py intracommunicator, not {comm!r}")
        if MPI.Query_thread() < MPI.THREAD_SERIALIZED:
            raise RuntimeError(
                "MPI must allow calls from other threads: leave mpi4py.rc.thread_level at "
                "'multiple', or set it to 'serialized'"
            )
        self._mpi: Any = MPI
        self._create = _load(self._mpi)
        self._comm = comm.Dup()  # the caller may free theirs
        self._exit = comm.Dup()  # a rank may come to close while the others are in a call
        self._all_leave: Any = None
        super().__init__(settings)

    def require_same(self, what: str, value: object) -> None:
        """Ranks that went on with different shapes would hang."""
        values = self._comm.allgather(value)
        if any(other != value for other in values):
            raise ValueError(f"the ranks differ in {what}: {values}")

    def close(self) -> None:
        if self._is_open():
            self._leaving().Wait()
            try:
                super().close()
            finally:
                self._comm.Free()
                self._exit.Free()

    def close_after_failure(self) -> None:
        """The others may be waiting for this rank, whose exception must get out to end the job."""
        deadline = time.monotonic() + _SECONDS_OF_PATIENCE
        while self._is_open() and time.monotonic() < deadline:
            if self._leaving().Test():
                self.close()
            time.sleep(0.001)

    def abandon(self) -> None:
        """Closing is collective, and would hang a rank that ends alone. An idle flow can stay."""

    def _is_open(self) -> bool:
        return not self.is_inherited and not self._mpi.Is_finalized() and bool(self._comm)

    def _leaving(self) -> Any:
        """The request that completes once all ranks have come to close."""
        if self._all_leave is None:
            self._all_leave = self._exit.Ibarrier()
        return self._all_leave

    def _create_flow(self, settings: Any, out: Any) -> int:
        return int(self._create(self._mpi._handleof(self._comm), settings, out))


def _load(mpi: Any) -> Any:
    """sluice_flow_create_mpi, from the library for mpi4py's MPI."""
    vendor = mpi.get_vendor()[0]
    has_int_handles = mpi._sizeof(mpi.Comm) == ctypes.sizeof(ctypes.c_int)
    if not has_int_handles and "Open MPI" not in vendor:
        raise RuntimeError(f"mpi4py uses {vendor}, which has neither Open MPI's ABI nor MPICH's")
    name = "sluice_mpi_mpich" if has_int_handles else "sluice_mpi_openmpi"
    try:
        create = ctypes.CDLL(_locate.library(name)).sluice_flow_create_mpi
    except OSError as error:
        raise RuntimeError(
            f"mpi4py uses {vendor}: install Sluice again, with its mpicc on the PATH ({error})"
        ) from error
    handle = ctypes.c_int if has_int_handles else ctypes.c_void_p
    create.argtypes = handle, ctypes.c_void_p, ctypes.c_void_p
    return create
