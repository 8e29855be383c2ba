"""Proves the harnesses in this folder with Yosys's ABC, and checks that each reaches its covers.

The RTL is that of the build, at its shipped sizes. Exit status 1 means that a proof failed.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
BY_INDUCTION = "by induction"


@dataclass(frozen=True)
class Proof:
    shape: str
    clocks: int  # from power-up, and for induction also the length of the step
    cover_clocks: int
    extent: str = BY_INDUCTION
    # The harness follows one word of these memories, at an address that may be any.
    followed: dict[str, str] = field(default_factory=dict)


PROOFS = {
    "warp_arbiter": Proof("scheduler", 3, 35),
    "scoreboard": Proof(
        "scheduler",
        3,
        8,
        followed={"registers_q": "slot", "predicates_q": "slot", "watched_q": "slot"},
    ),
    "reconvergence_stack": Proof(
        "scheduler",
        3,
        13,
        followed={"entries_q": "slot,index[2:0]", "depth_q": "slot", "on_chip_q": "slot"},
    ),
    "flow_step": Proof("scheduler", 2, 1, "from any state"),
    "flow_unit": Proof("scheduler", 9, 10, "for 9 clocks"),
    "barrier_unit": Proof(
        "barrier_unit",
        3,
        7,
        followed={"waiting_q": "block,number", "tallies_q": "block,number", "live_q": "block"},
    ),
}


def run(command: list[str], work: Path) -> str:
    done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def write_model(unit: str, sources: list[str], selection: list[str], work: Path) -> None:
    script = [
        f"read_slang --top {unit}_proof {' '.join(sources)}",
        # The unit's own assertions rest on its neighbours, of which a harness assumes less.
        "chformal -remove c:dut.*",
        "prep; async2sync; chformal -lower",
        *selection,
        "memory_map; opt -fast -keepdc; dffunmap; bmuxmap; demuxmap; bwmuxmap",
        "aigmap; techmap; aigmap; setundef -undriven -anyseq; opt_clean",
        "write_aiger -zinit -I -B model.aig",
    ]
    (work / "script.ys").write_text("\n".join(script))
    log = run(["yosys", "script.ys"], work)
    if errors := re.findall(r".*(?:ERROR|error):.*", log):
        sys.exit("\n".join(errors))


def solve(unit: str, sources: list[str], work: Path) -> str | None:
    """Returns what failed."""
    proof = PROOFS[unit]
    asserts = ["chformal -cover -remove"]
    for memory, address in proof.followed.items():
        asserts += [f"techmap -autoproc -map one_word_memory.v c:dut.{memory}"]
        asserts += [f"connect -nounset -set dut.{memory}.address {address}"]
    holds = {f"bmc3 -F {proof.clocks}": f"No output asserted in {proof.clocks} frames"}
    if proof.extent == BY_INDUCTION:
        holds[f"orpos; ind -F {proof.clocks}"] = "Networks are equivalent"
    # Covers keep the whole memories, so that what they reach is real.
    covers = ["chformal -assert -remove; techmap -map cover_as_assert.v"]
    reached = {f"bmc3 -a -F {proof.cover_clocks}": r"All \d+ outputs are found to be SAT"}

    for name, selection, steps in (("asserts", asserts, holds), ("covers", covers, reached)):
        write_model(unit, sources, selection, work)
        for step, success in steps.items():
            log = run(["yosys-abc", "-c", f"read model.aig; fold; strash; scleanup; {step}"], work)
            if not re.search(success, log):
                return f"{name}: {log.strip().splitlines()[-1]}"
    return None


def prove(unit: str, build: Path, replacements: list[Path]) -> bool:
    proof = PROOFS[unit]
    recipe = json.loads((build / "rtl" / f"{proof.shape}.json").read_text())
    changed = {path.name: path.resolve() for path in replacements}
    sources = [changed.get(path.name, path) for path in map(Path, recipe["sources"])]
    needed = [path for path in sources if not path.stem.endswith("_contract")]
    needed.append(HERE / f"{unit}_proof.sv")

    with tempfile.TemporaryDirectory() as folder:
        # Links give the sources names that need no quoting.
        for source in (*needed, *HERE.glob("*.v")):
            Path(folder, source.name).symlink_to(source)
        failure = solve(unit, [source.name for source in needed], Path(folder))

    verdict = f"FAILED: {failure}" if failure else f"proven {proof.extent}, covers reached"
    print(f"{unit}: {verdict}", flush=True)
    return not failure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("units", nargs="*", metavar="UNIT", help=f"of {', '.join(PROOFS)}")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--replace", type=Path, action="append", default=[], metavar="FILE")
    args = parser.parse_args()
    for unit in set(args.units) - set(PROOFS):
        parser.error(f"there is no proof of {unit}")
    if not shutil.which("yosys"):
        parser.error("the proofs need Yosys 0.69 or newer")

    results = [prove(unit, args.build, args.replace) for unit in args.units or PROOFS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
