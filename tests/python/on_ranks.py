"""Run under mpirun: a factor on all ranks of a communicator."""

import os
import signal
import threading
import time
from unittest import mock

import numpy as np
import pytest
from mpi4py import MPI

import sluice
from support import Array, assert_close, definite, fill_kernel, kernel_matrix, random

N = 100
TILE = 16
comm = MPI.COMM_WORLD
is_last = comm.rank == comm.size - 1


def check_that_ranks_share_the_tiles() -> None:
    filled = []

    def fill(block: Array, rows: slice, cols: slice) -> None:
        filled.append((rows.start, cols.start))
        fill_kernel(block, rows, cols)

    a = kernel_matrix(N)
    with sluice.factor(fill, N, comm=comm, tile=TILE) as factor:
        assert_close(factor.solve(a), np.eye(N), 2000)
        assert_close(factor.solve(a[0]), np.eye(N)[0], 2000)
        assert_close(factor.logdet(), np.linalg.slogdet(a)[1])
    shares = comm.allgather(filled)
    tiles = [(i, j) for i in range(0, N, TILE) for j in range(i, N, TILE)]
    assert all(shares)
    assert sorted(tile for share in shares for tile in share) == tiles


def check_that_failures_reach_all_ranks() -> None:
    def fill(block: Array, rows: slice, cols: slice) -> None:
        if is_last:
            raise KeyError
        fill_kernel(block, rows, cols)

    rng = np.random.default_rng(1)
    a, b = definite(rng, N, "complex128"), random(rng, (N, 3), "complex128")
    with sluice.factor(a, comm=comm, tile=TILE) as factor:
        with pytest.raises(KeyError if is_last else RuntimeError):
            factor.refactor(fill)
        with pytest.raises(np.linalg.LinAlgError):
            factor.refactor(-a)
        factor.refactor(a)
        with pytest.raises(ValueError, match="ranks differ"):
            factor.solve(b[:, : comm.rank])
        with pytest.raises(ValueError, match="infs or NaNs"):
            factor.solve(np.where(np.arange(N) == 0, np.nan, 1))
        assert_close(factor.solve(b), np.linalg.solve(a, b))
    with pytest.raises(ValueError, match="ranks differ"):
        sluice.factor(fill_kernel, N + comm.rank, comm=comm)


def check_that_a_lone_exception_gets_out() -> None:
    factor = sluice.factor(np.eye(3), comm=comm)
    if is_last:
        with mock.patch("sluice._mpi._SECONDS_OF_PATIENCE", 0.05), pytest.raises(KeyError), factor:
            raise KeyError
    comm.Barrier()
    factor.close()


def check_that_a_common_exception_frees_the_factor() -> None:
    before = len(os.listdir("/proc/self/task"))
    with pytest.raises(KeyError), sluice.factor(np.eye(3), comm=comm, threads=9):
        raise KeyError
    assert len(os.listdir("/proc/self/task")) < before + 4


def check_that_ctrl_c_on_one_rank_stops_all() -> None:
    def fill(block: Array, rows: slice, cols: slice) -> None:
        if is_last and not has_pressed.is_set():
            has_pressed.set()
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.02)
        fill_kernel(block, rows, cols)

    has_pressed = threading.Event()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with sluice.factor(np.eye(4 * N), comm=comm, tile=TILE, threads=1) as factor:
        with pytest.raises(KeyboardInterrupt):
            factor.refactor(fill)
        factor.refactor(np.e * np.eye(4 * N))
        assert_close(factor.logdet(), 4.0 * N)


def check_a_smaller_communicator() -> None:
    alone = comm.Split(comm.rank)
    with sluice.factor(np.eye(3) * (comm.rank + 1), comm=alone, threads=1) as factor:
        alone.Free()
        assert_close(factor.solve(np.ones(3)), np.full(3, 1 / (comm.rank + 1)))
    with pytest.raises(TypeError, match="intracommunicator"):
        sluice.factor(np.eye(3), comm=MPI.COMM_NULL)


check_that_ranks_share_the_tiles()
check_that_failures_reach_all_ranks()
check_that_a_lone_exception_gets_out()
check_that_a_common_exception_frees_the_factor()
check_that_ctrl_c_on_one_rank_stops_all()
check_a_smaller_communicator()
left_open = sluice.factor(np.eye(3), comm=comm)
