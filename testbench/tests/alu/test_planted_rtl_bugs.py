"""The RTL decides: a one-line bug in the ALU stops a checked run, and changes an unchecked one."""

import re
import struct

import pytest

KERNEL = """
.version 6.4
.target sm_30
.address_size 64
.visible .entry flip_two_bits(.param .u64 out) {
  .reg .b32 %r<2>; .reg .b64 %rd<2>;
  ld.param.u64 %rd0, [out];
  mov.u32 %r0, %tid.x;
  mad.wide.u32 %rd1, %r0, 4, %rd0;
  xor.b32 %r1, %r0, 6;
  st.global.u32 [%rd1], %r1;
  ret;
}
"""
THREADS = 64


@pytest.fixture(scope="module")
def xor_is_or(plant):
    return plant("alu_slice", "rtl/alu/integer_pkg.sv", "bitwise = a ^ b;", "bitwise = a | b;")


@pytest.fixture
def run(heddle, tmp_path):
    (tmp_path / "kernel.ptx").write_text(KERNEL)
    launch = ("--grid", 1, "--block", THREADS, "--arg", f"out:out.bin:{4 * THREADS}")
    return lambda *options, **how: heddle("run", *options, "kernel.ptx", *launch, **how)


def output(folder):
    return list(struct.unpack(f"<{THREADS}I", (folder / "out.bin").read_bytes()))


def test_the_kernel_is_right_without_a_bug(run, tmp_path):
    run("--check", "off")
    assert output(tmp_path) == [n ^ 6 for n in range(THREADS)]


@pytest.mark.parametrize("check", ["cycles", "results"])
def test_a_checked_run_stops_and_says_where(run, xor_is_or, check, tmp_path):
    message = run("--check", check, env=xor_is_or, status=4).stderr
    assert re.search(r"cycle \d+, SM \d+, warp \d+, lane 2\b", message), message
    assert re.search(r"RTL 0x\w+, \w+ 0x\w+", message), message
    assert re.search(r"instruction: lop\.xor", message), message
    assert not (tmp_path / "out.bin").exists()


def test_an_unchecked_run_gives_what_the_bug_computes(run, xor_is_or, tmp_path):
    run("--check", "off", env=xor_is_or)
    assert output(tmp_path) == [n | 6 for n in range(THREADS)]
