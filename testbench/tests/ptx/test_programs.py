"""Kernels that nvcc compiles. programs/NAME.sm_N.expected has a line for each kernel: its name, and
what its 128 threads wrote on an NVIDIA H200."""

import functools
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

PROGRAMS = Path(__file__).with_name("programs")
RECORDED = {
    (path.stem, kernel): [int(word) for word in words]
    for path in sorted(PROGRAMS.glob("*.expected"))
    for kernel, *words in map(str.split, path.read_text().splitlines())
}


@pytest.fixture(scope="module")
def ptx_of(nvcc, tmp_path_factory):
    @functools.cache
    def compile_to_ptx(build, *flags):
        name, architecture = build.split(".")
        ptx = tmp_path_factory.mktemp(name) / "k.ptx"
        source = PROGRAMS / f"{name}.cu"
        subprocess.run(
            [nvcc, "-w", "-ptx", "-arch", architecture, *flags, source, "-o", ptx], check=True
        )
        return ptx

    return compile_to_ptx


@pytest.fixture
def run(heddle, tmp_path):
    def run_kernel(ptx, kernel, *options):
        launch = ("--kernel", kernel, "--grid", 1, "--block", 128, "--arg", "out:out:512")
        heddle("run", ptx, *launch, *options)
        return np.fromfile(tmp_path / "out", "<i4").tolist()

    return run_kernel


@pytest.mark.parametrize("mode", ["fast", "rtl"])
@pytest.mark.parametrize(("build", "kernel"), RECORDED)
def test_a_kernel_writes_what_it_wrote_on_silicon(run, ptx_of, build, kernel, mode):
    assert run(ptx_of(build), kernel, "--mode", mode) == RECORDED[build, kernel]


@pytest.mark.parametrize(("chip", "flags"), [("gt200", ()), ("gk104", ("-G",))])
@pytest.mark.parametrize("kernel", [k for build, k in RECORDED if build == "alignment.sm_75"])
def test_frames_are_aligned_on_1x_chips_and_in_debug_builds(run, ptx_of, kernel, chip, flags):
    got = run(ptx_of("alignment.sm_75", *flags), kernel, "--mode", "fast", "--chip", chip)
    assert got == RECORDED["alignment.sm_75", kernel]


def test_variables_are_aligned_in_every_space(run, ptx_of):
    """It has no recording, as the H200 left some of them less aligned than they ask."""
    assert run(ptx_of("alignment.sm_75"), "variables", "--mode", "fast") == [16] * 128


def packed_sum(t):
    tag, wide, count, share, total, last = 1, 0x0102030405 + t, -2, 1.5, 2.0 * t, t
    for _ in range(t % 3 * 2 + 1):
        wide, last = (wide * 257 + 2**63) % 2**64 - 2**63, last ^ count
        tag, count, share, total = tag + 1, count - 3, share * 2, total + 1
    record = struct.pack("<bqhfdi", tag, wide, count, share, total, last)
    last += struct.unpack("27b", record)[t % 27]
    return (tag + (wide >> 20) + wide + count + int(share) + int(total) + last) % 2**32


@pytest.mark.parametrize("flags", [(), ("-G",)])
def test_packed_structures_pass_through_a_recursion(run, ptx_of, flags):
    """It has no recording, as the H200 did not give what C++ says."""
    got = run(ptx_of("alignment.sm_75", *flags), "packed_structures", "--mode", "fast")
    assert [word % 2**32 for word in got] == [packed_sum(t) for t in range(128)]
