"""Fixtures for the tests that drive the built `heddle` command."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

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


@pytest.fixture(scope="session")
def nvcc():
    """The path of nvcc. Tests that ask for it are skipped where there is no CUDA toolkit."""
    return shutil.which("nvcc") or pytest.skip("needs a CUDA toolkit")
