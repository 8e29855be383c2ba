"""Fixtures for the tests that drive the built `heddle` command."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from kernel_bench import KernelBench

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HEDDLE_BUILD", ROOT / "build"))


@pytest.fixture
def heddle(tmp_path):
    """Runs `heddle ARGS...` in an empty folder, and checks its exit status."""

    def run(*args, status=0, timeout=300, env=None):
        done = subprocess.run(
            [BUILD / "bin" / "heddle", *map(str, args)],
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
def plant(tmp_path_factory):
    """Builds a shape from a copy of an RTL file in which each `old, new` pair has been replaced.
    Returns the environment in which the command loads it."""

    def build(shape, file, *edits):
        text = (ROOT / file).read_text()
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert text.count(old) == 1, f"{file} must hold this once: {old}"
            text = text.replace(old, new)
        changed = tmp_path_factory.mktemp(shape) / Path(file).name
        changed.write_text(text)
        command = [sys.executable, ROOT / "testbench/cmake/build_shape.py", "-O0"]
        command += [BUILD / "rtl" / f"{shape}.json", "-o", changed.parent, "--replace", changed]
        subprocess.run(command, check=True)
        return {"HEDDLE_RTL_PATH": str(changed.parent)}

    return build


@pytest.fixture
def without_toolkit():
    """An environment for `heddle` in which there is no nvcc."""
    folders = [each for each in os.get_exec_path() if not Path(each, "nvcc").exists()]
    return {"PATH": os.pathsep.join(folders), "CUDA_HOME": "/nonexistent"}
