"""Tests for the CUDA double, which ctest runs beside some of the others."""

import ctypes

import numpy as np
import pytest

import sluice
from support import Rng, assert_close, fill_kernel, kernel_matrix, random, regular

cuda = ctypes.CDLL("libcuda.so.1")


def free_share_of_the_gpu() -> float:
    context, free, total = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t()
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxPushCurrent_v2(context) == 0
    assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    assert cuda.cuCtxPopCurrent_v2(ctypes.byref(context)) == 0
    assert cuda.cuDevicePrimaryCtxRelease_v2(0) == 0
    return free.value / total.value


def operations_so_far() -> int:
    class Counts(ctypes.Structure):
        _fields_ = (("values", ctypes.c_int64 * 64),)  # more than struct cuda_double_counts has

    cuda.cuda_double_counts.restype = Counts
    return int(cuda.cuda_double_counts().values[1])


def test_gpu_works_and_is_given_back(rng: Rng) -> None:
    a, b = regular(rng, 100), random(rng, (100, 3))
    for _ in range(2):
        before = operations_so_far()
        assert_close(a @ sluice.solve(a, b), b)
        assert operations_so_far() > before
        assert free_share_of_the_gpu() > 0.7


def test_handles_share_the_gpu() -> None:
    a = kernel_matrix(100)
    with sluice.factor(fill_kernel, 100) as first, sluice.factor(a) as second:
        for factor in first, second, first:
            assert free_share_of_the_gpu() > 0.7
            before = operations_so_far()
            assert_close(factor.solve(a), np.eye(100), 2000)
            assert operations_so_far() > before


@pytest.mark.usefixtures("own_settings")
def test_beyond_gpu_memory() -> None:
    sluice.configure(tile=64, gpu_memory="1M")
    a = kernel_matrix(600)
    assert_close(sluice.cholesky(a, lower=True), np.linalg.cholesky(a))
