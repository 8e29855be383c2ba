"""Runs a build of Heddle that counts what its code does, and keeps the counts for the compiler."""

import argparse
import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

# The mode, the chip, and the blocks of the grid.
RUNS = (
    ("cycle", "gf100", 120),
    ("cycle", "gk104", 80),
    ("cycle", "gt200", 30),
    ("fast", "gk104", 240),
    ("rtl", "gf100", 24),
)
THREADS = 256
PATIENCE_SECONDS = 300


def train(heddle: Path, kernel: Path, shapes: Path, work: Path) -> None:
    environment = os.environ | {
        "GCOV_PREFIX": str(work),
        "GCOV_PREFIX_STRIP": "99",
        "HEDDLE_RTL_PATH": str(shapes),
        "XDG_CACHE_HOME": str(work),
    }
    for mode, chip, blocks in RUNS:
        command = [str(heddle), "run", str(kernel), "--mode", mode, "--chip", chip]
        command += ["--grid", str(blocks), "--block", str(THREADS)]
        command += ["--threads", "1", "--max-cycles", "1000000"]
        command += ["--arg", f"out:data.bin:{2 * 4 * blocks * THREADS}"]
        # RTL with a bug in it must still build, so that Heddle can find the bug.
        with contextlib.suppress(subprocess.TimeoutExpired):
            run = subprocess.run(
                command,
                cwd=work,
                env=environment,
                capture_output=True,
                text=True,
                timeout=PATIENCE_SECONDS,
                check=False,
            )
            if run.returncode != 0:
                print(f"The training run in {mode} mode stopped early:\n{run.stderr}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("heddle", type=Path)
    parser.add_argument("kernel", type=Path)
    parser.add_argument("shapes", type=Path, help="the folder of the RTL that counts")
    parser.add_argument("profiles", type=Path, nargs="+", help="written only where they change")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        train(args.heddle, args.kernel, args.shapes, Path(folder))
        for profile in args.profiles:
            counted = Path(folder, profile.name)
            counts = counted.read_bytes() if counted.exists() else b""
            if not profile.exists() or profile.read_bytes() != counts:
                profile.write_bytes(counts)


if __name__ == "__main__":
    main()
