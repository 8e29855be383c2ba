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


# Each of these changes a result only where a rounding decision hangs on one bit.
ROUNDING_BUGS = {
    "sticky_drops_lowest_product_bit": (
        "fp_aligner.sv",
        "sticky = (trailing &",
        "sticky = (trailing & ~(window_t'(FAULT({})) << 3) &",
    ),
    "ftz_flushes_before_rounding": ("fp_rounder.sv", "(!normal ||", "(!normal || FAULT({}) ||"),
    "normaliser_drops_its_last_bit": (
        "fp_normaliser.sv",
        "shifted[Window-Precision-2:0] != 0",
        "shifted[Window-Precision-2:0] >> FAULT({}) != 0",
    ),
    "whole_numbers_ignore_a_quarter": (
        "fp_adder.sv",
        "trailing[Ones-2:0] != 0",
        "trailing[Ones-2:0] << FAULT({}) != (Ones - 1)'(0)",
    ),
}


@pytest.fixture(scope="module")
def bugs(plant_all):
    edits = [("rtl/alu/int_alu.sv", "x ^ y_i;", "FAULT(xor_is_or) ? x | y_i : x ^ y_i;")]
    for name, (file, old, new) in ROUNDING_BUGS.items():
        edits.append((f"rtl/alu/{file}", old, new.format(name)))
    return plant_all("alu_slice", edits)


@pytest.fixture
def xor_is_or(bugs):
    return {**bugs, "FAULT": "xor_is_or"}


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


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("bug", ROUNDING_BUGS)
def test_the_bench_finds_a_rounding_bug(heddle, bugs, bug, seed):
    bench = ("verify", "alu", "--block", "slice", "--seed", seed)
    assert "out_result_o" in heddle(*bench, env={**bugs, "FAULT": bug}, status=4).stderr


def test_the_bench_names_registers_and_its_replay_records_the_failure(heddle, xor_is_or, tmp_path):
    message = heddle("verify", "alu", env=xor_is_or, status=4).stderr
    assert re.search(r"lop\.xor\S* r\d+, (r\d+), (r\d+) with \1 = 0x\w+, \2 = 0x\w+\n", message)
    replay = re.search(r"replay: heddle (.*)", message)[1].split()
    again = heddle(*replay, env=xor_is_or, status=4).stderr
    assert again.startswith(message)
    cycle = re.search(r"at cycle (\d+)", message)[1]
    assert re.search(rf"recorded cycles \d+\.\.{cycle}\b", again)
    shown = (tmp_path / "failure.gtkw").read_text()
    assert "gpu.sm0.alu.slice0.checked.twin" in shown
    assert "datapath.fp.trailing_q" in shown
