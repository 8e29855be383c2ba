"""The benchmark's programs, unchanged and at their default sizes."""

import json
import sys

import pytest
from conftest import BUILD, ROOT

sys.path.insert(0, str(ROOT / "testbench/bench"))
import speed  # noqa: E402

CHECKSUMS = {
    "sgemm": "67aabd43",
    "reduce": "2db4a800",
    "stencil": "bb7ff77d",
    "bfs": "ff6aa8d4",
    "histogram": "b408de48",
    "nbody": "1.62",
}


@pytest.mark.parametrize("chip", ["gt200", "gk104"])
@pytest.mark.parametrize("name", CHECKSUMS)
@pytest.mark.usefixtures("nvcc")
def test_a_workload_passes_in_each_mode_and_its_cycles_repeat(heddle, tmp_path, name, chip):
    program = speed.build(speed.WORKLOADS / f"{name}.cu", BUILD / "workloads")
    cycles = []
    for mode in ["fast", "cycle", "cycle", "rtl"]:
        done = heddle("run", "--chip", chip, "--mode", mode, "--stats", "stats.json", "--", program)
        assert done.stdout == f"PASS {CHECKSUMS[name]}\n"
        launches = json.loads((tmp_path / "stats.json").read_text())["kernels"]
        cycles.append([launch["cycles"] for launch in launches])
    assert cycles[1] == cycles[2] == cycles[3]
    assert min(cycles[3]) > 0


@pytest.mark.usefixtures("nvcc")
def test_the_mode_can_change_between_launches(heddle, tmp_path):
    program = speed.build(speed.WORKLOADS / "stencil.cu", BUILD / "workloads")
    done = heddle("run", "--fast-until", 2, "--stats", "stats.json", "--", program, 64, 5)
    assert done.stdout.startswith("PASS")
    launches = json.loads((tmp_path / "stats.json").read_text())["kernels"]
    assert [launch["cycles"] is None for launch in launches] == [True, True, False, False, False]
