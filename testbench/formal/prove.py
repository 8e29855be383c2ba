"""Proves the harnesses in this folder with Yosys's ABC, and checks that each reaches its covers.

A failed proof leaves a waveform of its counterexample. The exit status is 1 if a proof failed, and
otherwise 3 if a harness does not fit the RTL, as when the signals that it looks at are gone.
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
SMALL_SIZES = HERE / "../examples/small_scheduler/sizes_pkg.sv"
BY_INDUCTION, FROM_ANY_STATE = "by induction", "from any state"
FAILED, DOES_NOT_FIT = 1, 3
# How far to look from reset for a counterexample, if only the step of an induction fails.
SEARCH = "bmc3 -F 40 -T 20"


@dataclass(frozen=True)
class Proof:
    shape: str
    clocks: int  # from power-up, and for induction also the length of the step
    cover_clocks: int
    extent: str = BY_INDUCTION
    # The harness follows one word of these memories, at an address that may be any.
    followed: dict[str, str] = field(default_factory=dict)
    small: bool = False
    # Arithmetic needs a stronger solver, which takes all the clocks as one circuit.
    unrolled: bool = False


PROOFS = {
    "warp_arbiter": Proof("scheduler", 2, 8),
    "scoreboard": Proof("scheduler", 3, 8, followed={"u_entries": "slot"}),
    "reconvergence_stack": Proof(
        "scheduler", 4, 13, followed={"u_entries": "address", "u_levels.u_ram": "slot"}
    ),
    "flow_step": Proof("scheduler", 1, 1, FROM_ANY_STATE),
    "flow_unit": Proof("scheduler", 22, 22, "for 22 clocks", small=True),
    "scheduler": Proof("scheduler", 14, 18, "for 14 clocks", small=True),
    "barrier_unit": Proof(
        "barrier_unit",
        3,
        7,
        followed={"u_tallies.u_ram": "block,number", "u_records.u_ram": "block"},
    ),
    "int_unit": Proof("alu_slice", 11, 11, "for all operands", unrolled=True),
    "fp32_add": Proof("alu_slice", 11, 11, "for all operands", unrolled=True),
}


class MisfitError(Exception):
    """Yosys cannot read the harness with this RTL."""


def run(command: list[str], work: Path) -> str:
    done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def yosys(script: list[str], work: Path) -> str:
    (work / "script.ys").write_text("\n".join(script))
    log = run(["yosys", "script.ys"], work)
    if error := re.search(r".*(?:ERROR|error):.*", log):
        raise MisfitError(error[0])
    return log


def abc(commands: str, work: Path) -> str:
    return run(["yosys-abc", "-c", f"read model.aig; fold; strash; {commands}"], work)


def write_model(read: str, selection: list[str], work: Path) -> None:
    script = [
        read,
        # The unit's own assertions rest on its neighbours, of which a harness assumes less.
        "chformal -remove c:dut*.*",
        "prep; async2sync; chformal -lower",
        *selection,
        "memory_map; opt -fast -keepdc; dffunmap; bmuxmap; demuxmap; bwmuxmap",
        # What may be anything becomes an input, and so part of a counterexample.
        "aigmap; techmap; aigmap; delete t:$anyseq; opt_clean; setundef -undriven -expose",
        "setundef -zero; rename -wire t:$_DFF_P_; opt_clean",
        "write_aiger -zinit -I -B -no-startoffset -map model.map model.aig",
        "write_rtlil model.il",
    ]
    yosys(script, work)


def counterexample(search: str, work: Path, waveform: Path) -> str | None:
    """Says when the proof breaks, if the search finds a way."""
    log = abc(f"{search}; write_cex -a trace.aiw", work)
    if not (found := re.search(r"was asserted in frame (\d+)", log)):
        return None
    replay = "sim -r trace.aiw -map model.map -clock clk_i -vcd trace.vcd"
    yosys(["read_rtlil model.il", replay], work)
    waveform.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(work / "trace.vcd", waveform)
    return f"an assertion breaks in clock {found[1]}, see {waveform}"


def solve(proof: Proof, read: str, read_small: str, work: Path, waveform: Path) -> str | None:
    """Returns what failed."""
    asserts = ["chformal -cover -remove"]
    for ram, address in proof.followed.items():
        asserts += [f"techmap -autoproc -map one_word_memory.v c:dut.{ram}.words_q"]
        asserts += [f"connect -nounset -set dut.{ram}.words_q.address {address}"]
    if proof.extent == FROM_ANY_STATE:
        asserts += ["delete t:$mem_v2"]
    write_model(read_small if proof.small else read, asserts, work)
    bounded = f"bmc3 -F {proof.clocks}"
    check, holds = bounded, f"No output asserted in {proof.clocks} frames"
    if proof.unrolled:
        check, holds = f"frames -i -F {proof.clocks}; orpos; dc2; &get; &kissat", "Unsatisfiable"
    if holds not in abc(f"scleanup; {check}", work):
        return counterexample(bounded, work, waveform) or "ABC gave no answer"
    step = f"scleanup; orpos; ind -F {proof.clocks}"
    if proof.extent == BY_INDUCTION and "Networks are equivalent" not in abc(step, work):
        unreached = "the induction's step fails, but a short search from reset finds no way there"
        return counterexample(SEARCH, work, waveform) or unreached

    # Covers keep the whole memories, so that what they reach is real, and so need the small sizes.
    write_model(read_small, ["chformal -assert -remove; techmap -map cover_as_assert.v"], work)
    log = abc(f"scleanup; bmc3 -a -F {proof.cover_clocks}", work)
    reached = re.search(r"All \d+ outputs are found to be SAT", log)
    return None if reached else f"a cover is not reached in {proof.cover_clocks} clocks"


def prove(unit: str, build: Path, replacements: list[Path], failures: Path) -> int:
    proof = PROOFS[unit]
    recipe = json.loads((build / "rtl" / f"{proof.shape}.json").read_text())
    sources = [build / "rtl" / source for source in recipe["sources"]]
    needed = [path for path in sources if not path.stem.endswith(("_contract", "_checks"))]
    needed.append(HERE / f"{unit}_proof.sv")
    headers = [header for source in sources for header in source.parent.glob("*vh")]
    files = [*needed, *headers, *HERE.glob("*.v"), *HERE.glob("*.svh"), *replacements]
    read = f"read_slang -I . --top {unit}_proof {' '.join(path.name for path in needed)}"
    read_small = read.replace(f" {SMALL_SIZES.name} ", " small.sv ")

    with tempfile.TemporaryDirectory() as folder:
        # Links give the sources names that need no quoting.
        for name, path in ({path.name: path for path in files} | {"small.sv": SMALL_SIZES}).items():
            Path(folder, name).symlink_to(path.resolve())
        try:
            failure = solve(proof, read, read_small, Path(folder), failures / f"{unit}_proof.vcd")
        except MisfitError as error:
            print(f"{unit}: the harness does not fit this RTL: {error}", flush=True)
            return DOES_NOT_FIT

    verdict = f"FAILED: {failure}" if failure else f"proven {proof.extent}, covers reached"
    print(f"{unit}: {verdict}", flush=True)
    return FAILED if failure else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("units", nargs="*", metavar="UNIT", help=f"of {', '.join(PROOFS)}")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--replace", type=Path, action="append", default=[], metavar="FILE")
    parser.add_argument("--failures", type=Path, default=Path("heddle-failures"), metavar="DIR")
    args = parser.parse_args()
    for unit in set(args.units) - set(PROOFS):
        parser.error(f"there is no proof of {unit}")
    if not shutil.which("yosys"):
        parser.error("the proofs need Yosys 0.69 or newer")

    statuses = [
        prove(unit, args.build, args.replace, args.failures) for unit in args.units or PROOFS
    ]
    sys.exit(FAILED if FAILED in statuses else max(statuses))


if __name__ == "__main__":
    main()
