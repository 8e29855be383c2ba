"""The RTL decides: a one-line bug in it stops a checked run, and changes an unchecked one."""

import re
import struct

import pytest

# Odd threads halve their number in a loop, and even ones flip two of its bits.
KERNEL = """
.version 6.4
.target sm_30
.address_size 64
.visible .entry halve_or_flip(.param .u64 out) {
  .reg .b32 %r<4>; .reg .b64 %rd<3>; .reg .pred %p<2>;
  ld.param.u64 %rd0, [out];
  mov.u32 %r0, %tid.x;
  mad.wide.u32 %rd1, %r0, 4, %rd0;
  and.b32 %r1, %r0, 1;
  setp.eq.u32 %p0, %r1, 0;
  @%p0 bra EVEN;
  mov.u32 %r2, 0;
HALVE:
  add.u32 %r2, %r2, 1;
  sub.u32 %r0, %r0, 2;
  setp.gt.s32 %p1, %r0, 1;
  @%p1 bra HALVE;
  bra STORE;
EVEN:
  xor.b32 %r2, %r0, 6;
STORE:
  st.global.u32 [%rd1], %r2;
  ret;
}
"""
THREADS = 64
RIGHT = [max(n // 2, 1) if n % 2 else n ^ 6 for n in range(THREADS)]
BUGS = {
    "alu": (
        "alu_slice",
        "rtl/alu/integer_pkg.sv",
        "default: return a ^ b;",
        "default: return a | b;",
    ),
    # The side of a branch that runs first loses the warp's upper lanes.
    "scheduler": (
        "scheduler",
        "rtl/scheduler/flow_unit.sv",
        "active_d = fall_first ? active_d & ~lanes_q : lanes_q;",
        "active_d = (fall_first ? active_d & ~lanes_q : lanes_q) & 32'hffff;",
    ),
}


@pytest.fixture(scope="module", params=BUGS)
def bug(request, plant):
    return plant(*BUGS[request.param])


@pytest.fixture
def run(heddle, tmp_path):
    (tmp_path / "kernel.ptx").write_text(KERNEL)
    launch = ("--grid", 1, "--block", THREADS, "--arg", f"out:out.bin:{4 * THREADS}")
    return lambda *options, **how: heddle("run", *options, "kernel.ptx", *launch, **how)


def output(folder):
    return list(struct.unpack(f"<{THREADS}I", (folder / "out.bin").read_bytes()))


def test_the_kernel_is_right_without_a_bug(run, tmp_path):
    run("--check", "off")
    assert output(tmp_path) == RIGHT


@pytest.mark.parametrize("check", ["cycles", "results"])
def test_a_checked_run_stops_and_says_where(run, bug, check, tmp_path):
    message = run("--check", check, env=bug, status=4).stderr
    assert re.search(r"cycle \d+, SM \d+, warp \d+, lane \d+", message), message
    assert re.search(r"RTL 0x\w+, \w+ 0x\w+", message), message
    assert re.search(r"instruction: \S+", message), message
    assert not (tmp_path / "out.bin").exists()


def test_an_unchecked_run_gives_another_result(run, bug, tmp_path):
    run("--check", "off", env=bug)
    assert output(tmp_path) != RIGHT
