"""The synthesis check. It runs where Yosys is on the path."""

import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT

pytestmark = pytest.mark.skipif(not shutil.which("yosys"), reason="needs Yosys")


def check(*arguments):
    command = [sys.executable, ROOT / "testbench/verify/synthesize.py", "--check-only", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_no_shape_has_a_latch_or_a_loop():
    recipes = sorted(BUILD.glob("rtl/*.json"))
    done = check(*recipes)
    assert done.stdout.count("no latch or loop") == len(recipes) >= 6, done.stderr


def test_a_planted_latch_is_found(tmp_path):
    changed = tmp_path / "alu_pipeline.sv"
    text = (ROOT / "rtl/alu" / changed.name).read_text()
    changed.write_text(text.replace("assign quiet_o", "always_latch if (in_valid_i) quiet_o"))
    done = check(BUILD / "rtl/alu_cross_lane.json", "--replace", changed)
    assert done.returncode == 1
    assert "$dlatch" in done.stderr
