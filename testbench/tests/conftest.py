"""Fixtures for the tests that drive the built `heddle` command."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from kernel_bench import KernelBench

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HEDDLE_BUILD", ROOT / "build"))
HEDDLE = BUILD / "bin/heddle"
SETTINGS = (BUILD / "CMakeCache.txt").read_text()

# Every kernel that a test compiles is checked after each pass.
os.environ["HEDDLE_VERIFY_PASSES"] = "1"

unsanitized = pytest.mark.skipif(
    bool(re.search(r"HEDDLE_SANITIZE\w*:BOOL=ON", SETTINGS)),
    reason="sanitized libraries name their sources, and need their own compiler's runtime",
)

SBATCH = """#!/bin/sh
# Runs the array's tasks in turn, but for the one that LOSE names.
for word; do case $word in --array=*) last=${word#*-*-*-} ;; esac; script=$word; done
for task in $(seq 0 "$last"); do
  [ "$task" = "$LOSE" ] || SLURM_ARRAY_TASK_ID=$task sh "$script"
done
"""


@pytest.fixture
def heddle(tmp_path):
    """Runs `heddle ARGS...` in an empty folder, and checks its exit status."""

    def run(*args, status=0, timeout=300, env=None):
        done = subprocess.run(
            [HEDDLE, *map(str, args)],
            cwd=tmp_path,
            env={**os.environ, "XDG_CACHE_HOME": str(BUILD / "tests" / "cache"), **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def bench(heddle, tmp_path):
    return KernelBench(heddle, tmp_path)


@pytest.fixture(scope="session")
def nvcc():
    """The path of nvcc. Tests that ask for it are skipped where there is no CUDA toolkit."""
    return shutil.which("nvcc") or pytest.skip("needs a CUDA toolkit")


@pytest.fixture(scope="session")
def plant_all(tmp_path_factory):
    """Builds a shape from copies of its RTL files, in which each (file, old, new) has been applied.
    Returns the environment in which the command loads it.

    One build may hold many faults: `FAULT(name)` is true where the variable FAULT is that name."""

    def build(shape, edits):
        folder = tmp_path_factory.mktemp(shape)
        texts = {file: (ROOT / file).read_text() for file, _, _ in edits}
        for file, old, new in edits:
            assert texts[file].count(old) == 1, f"{file} must hold this once: {old}"
            chosen = r'$c1("(std::strcmp(std::getenv(\\"FAULT\\"), \\"\1\\") == 0)")'
            texts[file] = texts[file].replace(old, re.sub(r"FAULT\((\w+)\)", chosen, new))
        command = [sys.executable, ROOT / "testbench/cmake/build_shape.py", "-O0", "-o", folder]
        for file, text in texts.items():
            (folder / Path(file).name).write_text(text)
            command += ["--replace", folder / Path(file).name]
        subprocess.run([*command, BUILD / "rtl" / f"{shape}.json"], check=True)
        return {"HEDDLE_RTL_PATH": str(folder), "FAULT": ""}

    return build


@pytest.fixture(scope="session")
def plant(plant_all):
    """The same for `old, new` pairs in one file."""
    return lambda shape, file, *edits: plant_all(
        shape, [(file, *pair) for pair in zip(edits[::2], edits[1::2], strict=True)]
    )


@pytest.fixture
def without_toolkit():
    """An environment for `heddle` in which there is no nvcc."""
    folders = [each for each in os.get_exec_path() if not Path(each, "nvcc").exists()]
    return {"PATH": os.pathsep.join(folders), "CUDA_HOME": "/nonexistent"}


@pytest.fixture
def cluster(tmp_path_factory):
    """An environment for `heddle` with a stand-in for Slurm."""
    sbatch = tmp_path_factory.mktemp("bin") / "sbatch"
    sbatch.write_text(SBATCH)
    sbatch.chmod(0o755)
    return {"PATH": f"{sbatch.parent}:{os.environ['PATH']}"}
