"""The synthesis check. It runs where Yosys is on the path."""

import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT

pytestmark = pytest.mark.skipif(not shutil.which("yosys"), reason="needs Yosys")


def synthesize(*arguments):
    command = [sys.executable, ROOT / "testbench/verify/synthesize.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def check(*arguments):
    return synthesize("--check-only", *arguments)


def changed(folder, file, old, new):
    (folder / file).write_text(next(ROOT.glob(f"rtl/*/{file}")).read_text().replace(old, new))
    return BUILD / "rtl/barrier_unit.json", "--replace", folder / file


@pytest.mark.parametrize("recipe", sorted(BUILD.glob("rtl/*.json")), ids=lambda path: path.stem)
def test_a_shape_synthesises_and_has_not_grown(recipe):
    done = synthesize(recipe)
    assert done.returncode == 0, done.stdout + done.stderr


def test_growth_is_found(tmp_path):
    done = synthesize(*changed(tmp_path, "sizes_pkg.sv", "Blocks = 16", "Blocks = 32"))
    assert done.returncode == 1
    assert "barrier_unit has grown past" in done.stderr


def test_a_ram_with_an_unregistered_read_is_found(tmp_path):
    reads = "  assign read_word_o = words_q[read_address_i];\n  always_ff @(posedge clk_i) begin //"
    done = check(*changed(tmp_path, "ram.sv", "  always_ff @(posedge clk_i) begin\n", reads))
    assert "would not fit a block RAM" in done.stderr


def test_a_planted_latch_is_found(tmp_path):
    changed = tmp_path / "alu_pipeline.sv"
    text = (ROOT / "rtl/alu" / changed.name).read_text()
    changed.write_text(text.replace("assign quiet_o", "always_latch if (in_valid_i) quiet_o"))
    done = check(BUILD / "rtl/alu_cross_lane.json", "--replace", changed)
    assert done.returncode == 1
    assert "$dlatch" in done.stderr
