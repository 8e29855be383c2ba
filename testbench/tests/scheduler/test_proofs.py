"""The quickest of the proofs, and a fault that breaks it. They run where Yosys is on the path."""

import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT

pytestmark = pytest.mark.skipif(not shutil.which("yosys"), reason="needs Yosys")


def prove_arbiter(*options):
    command = [sys.executable, ROOT / "testbench/formal/prove.py", "warp_arbiter", "--build", BUILD]
    return subprocess.run([*command, *options], capture_output=True, text=True, check=False)


def test_the_arbiter_is_proven():
    assert prove_arbiter().stdout == "warp_arbiter: proven by induction, covers reached\n"


def test_an_arbiter_that_may_stay_on_one_slot_is_not(tmp_path):
    changed = tmp_path / "warp_arbiter.sv"
    text = (ROOT / "rtl/scheduler" / changed.name).read_text()
    changed.write_text(text.replace("~slots_t'(1) << last", "~slots_t'(0) << last"))
    done = prove_arbiter("--replace", changed)
    assert done.returncode == 1
    assert "FAILED: asserts" in done.stdout
