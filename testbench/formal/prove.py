"""Proves the harnesses in this folder with Yosys and z3, and checks that each reaches its covers.

The RTL is that of the build, at its shipped sizes. Exit status 1 means that a proof failed.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Proof:
    shape: str
    clocks: int  # from power-up, and for induction also the length of the step
    cover_clocks: int
    by_induction: bool = True


PROOFS = {
    "warp_arbiter": Proof("scheduler", 3, 36),
    "scoreboard": Proof("scheduler", 3, 10),
    "reconvergence_stack": Proof("scheduler", 3, 24),
    "flow_unit": Proof("scheduler", 10, 12, by_induction=False),
    "barrier_unit": Proof("barrier_unit", 3, 8),
}


def write_model(unit: str, sources: list[Path], work: Path) -> None:
    # Links give the sources names that need no quoting.
    sources = [*sources, Path(__file__).resolve().with_name(f"{unit}_proof.sv")]
    for source in sources:
        (work / source.name).symlink_to(source)
    script = [
        f"read_slang --top {unit}_proof {' '.join(source.name for source in sources)}",
        # The unit's own assertions rest on its neighbours, of which a harness assumes less.
        "chformal -remove c:dut.*",
        "prep; async2sync; chformal -lower; setundef -anyseq; opt -keepdc -fast; dffunmap",
        "write_smt2 -wires model.smt2",
    ]
    subprocess.run(["yosys", "-q", "-p", "\n".join(script)], cwd=work, check=True)


def solve(options: list[str], work: Path) -> list[str]:
    """Returns what failed."""
    command = ["yosys-smtbmc", "-s", "z3", "--noprogress", "--unroll", *options, "model.smt2"]
    done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return []
    failed = re.findall(r"(?:Assert failed in \S+|Unreached cover statement at) .*", done.stdout)
    return failed or [done.stdout + done.stderr]


def prove(unit: str, build: Path, replacements: list[Path], traces: Path | None) -> bool:
    proof = PROOFS[unit]
    recipe = json.loads((build / "rtl" / f"{proof.shape}.json").read_text())
    changed = {path.name: path.resolve() for path in replacements}
    sources = [changed.get(path.name, path) for path in map(Path, recipe["sources"])]
    needed = [path for path in sources if not path.stem.endswith("_contract")]
    trace = ["--dump-vcd", str(traces.resolve() / f"{unit}.vcd")] if traces else []

    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        write_model(unit, needed, work)
        failed = solve(["--presat", "-t", str(proof.clocks), *trace], work)
        if proof.by_induction and not failed:
            failed = solve(["-i", "-t", str(proof.clocks), *trace], work)
        failed = failed or solve(["-c", "-t", str(proof.cover_clocks)], work)

    extent = "by induction" if proof.by_induction else f"for {proof.clocks} clocks"
    verdict = "FAILED: " + "; ".join(failed) if failed else f"proven {extent}, covers reached"
    print(f"{unit}: {verdict} ({time.monotonic() - start:.0f} s)", flush=True)
    return not failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("units", nargs="*", metavar="UNIT", help=f"of {', '.join(PROOFS)}")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--replace", type=Path, action="append", default=[], metavar="FILE")
    parser.add_argument("--traces", type=Path, metavar="DIR", help="keep counterexamples as VCD")
    args = parser.parse_args()
    for unit in set(args.units) - set(PROOFS):
        parser.error(f"there is no proof of {unit}")
    if not (shutil.which("yosys") and shutil.which("z3")):
        parser.error("the proofs need Yosys 0.69 or newer, and z3")
    if args.traces:
        args.traces.mkdir(parents=True, exist_ok=True)

    results = [prove(unit, args.build, args.replace, args.traces) for unit in args.units or PROOFS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
