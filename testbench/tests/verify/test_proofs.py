"""The quicker proofs, and a fault that breaks each. They run where Yosys is on the path."""

import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT

pytestmark = pytest.mark.skipif(not shutil.which("yosys"), reason="needs Yosys")


def prove(unit, *options):
    command = [sys.executable, ROOT / "testbench/formal/prove.py", unit, "--build", BUILD]
    return subprocess.run([*command, *options], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("unit", ["warp_arbiter", "barrier_unit"])
def test_a_unit_is_proven(unit):
    assert prove(unit).stdout == f"{unit}: proven by induction, covers reached\n"


@pytest.mark.parametrize(
    ("unit", "old", "new"),
    [
        ("warp_arbiter", "~slots_t'(1) << last", "~slots_t'(0) << last"),
        # Each of these is a fault of one slot alone.
        ("barrier_unit", "<= waiting;", "<= {block_q, barrier} == 8'h9d ? warp : waiting;"),
        ("reconvergence_stack", "<= push_entry_i;", "<= slot_i == 29 ? top_o : push_entry_i;"),
        ("scoreboard", "if (issue_i) begin", "if (issue_i && issue_slot_i != 6) begin"),
    ],
)
def test_a_planted_fault_breaks_its_proof(tmp_path, unit, old, new):
    changed = tmp_path / f"{unit}.sv"
    changed.write_text((ROOT / "rtl/scheduler" / changed.name).read_text().replace(old, new))
    done = prove(unit, "--replace", changed)
    assert done.returncode == 1
    assert "FAILED: asserts" in done.stdout
