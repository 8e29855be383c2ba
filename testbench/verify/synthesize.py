"""Synthesises RTL shapes with Yosys, and prints their depth and size as a table.

Both count two-input ANDs, with RAMs as flip-flops and multiplexers, and pins as flip-flops. It
fails if either exceeds synthesis.toml, and on a latch, a combinational loop, a wire with no driver
or several, or a RAM with an unregistered read or more than two ports of a kind.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from yosys import MAPPED_BY_LANE, run_yosys

LIMITS = Path(__file__).with_name("synthesis.toml")
LATCHES = "t:$dlatch t:$adlatch t:$dlatchsr t:$sr"
CHECKS = [f"select -assert-none {LATCHES}", "opt_clean; check -assert"]
COARSE = "synth -noshare -run :fine"
MOST_RAM_PORTS = 2
# Sum-of-products balancing, twice, stands for what a timing-driven tool would do.
FOR_DELAY = "&get -n; &sopb; &st; &sopb; &st; &put"


def check(recipe: Path, replacements: list[Path]) -> None:
    commands = [
        *CHECKS,
        "opt_expr; opt_dff; opt_clean; memory_dff; memory_collect",
        "write_json out",
    ]
    design = json.loads(run_yosys(recipe, replacements, recipe.stem, commands, one_lane=True))
    for name, cell in design["modules"][recipe.stem]["cells"].items():
        ports = cell["parameters"]
        if cell["type"] == "$mem_v2" and int(ports["WR_PORTS"], 2) > 0:
            most = max(int(ports["RD_PORTS"], 2), int(ports["WR_PORTS"], 2))
            if most > MOST_RAM_PORTS or "0" in ports["RD_CLK_ENABLE"]:
                sys.exit(f"{recipe.stem}: {name} would not fit a block RAM")


def measure(recipe: Path, replacements: list[Path]) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as work:
        commands = [
            f"{COARSE}; memory_map; techmap; opt_clean",
            f"abc -g AND -script +strash;balance;write_aiger,{work}/logic.aig;map",
            "tee -q -o out stat",
        ]
        run_yosys(recipe, replacements, recipe.stem, commands, one_lane=True)
        script = f"read logic.aig; strash; print_stats; {FOR_DELAY}; print_stats"
        log = subprocess.check_output(["yosys-abc", "-q", script], cwd=work, text=True)
    sizes, depths = (re.findall(rf"\b{name} *= *(\d+)", log) for name in ("and", "lev"))
    return {"levels": int(depths[-1]), "ands": int(sizes[0])}


def place_and_route(recipe: Path, replacements: list[Path], nextpnr: str) -> str:
    """Out of context, as no package has pins enough: paths to and from ports do not count."""
    commands = ["synth_ecp5 -json out"]
    with tempfile.TemporaryDirectory() as work:
        netlist = run_yosys(recipe, replacements, recipe.stem, commands, one_lane=True)
        Path(work, "netlist.json").write_bytes(netlist)
        command = [nextpnr, "--85k", "--speed", "8", "--out-of-context", "--freq", "75"]
        command += ["--timing-allow-fail", "--json", "netlist.json", "--report", "report.json"]
        subprocess.run(command, cwd=work, check=True)
        report = json.loads(Path(work, "report.json").read_text())
    used = {kind: count["used"] for kind, count in report["utilization"].items()}
    megahertz = min(clock["achieved"] for clock in report["fmax"].values())
    return (
        f"{recipe.stem}: {used['TRELLIS_COMB']:,} LUTs, {used['TRELLIS_FF']:,} flip-flops, "
        f"{used['DP16KD']} block RAMs, {used['MULT18X18D']} multipliers, {megahertz:.1f} MHz"
    )


def report(recipe: Path, args: argparse.Namespace) -> bool:
    """Returns whether the shape is within its limits."""
    check(recipe, args.replace)
    if args.check_only:
        print(f"{recipe.stem}: no latch or loop", flush=True)
        return True
    if args.ecp5:
        print(place_and_route(recipe, args.replace, args.ecp5), flush=True)
        return True
    found, limits = measure(recipe, args.replace), tomllib.loads(LIMITS.read_text())[recipe.stem]
    part = ", one lane" if recipe.stem == MAPPED_BY_LANE else ""
    print(f"| `{recipe.stem}`{part} | {found['levels']} | {found['ands']:,} |", flush=True)
    grown = [name for name in found if found[name] > limits[name]]
    for name in grown:
        print(f"{recipe.stem} has grown past {limits[name]:,} {name}", file=sys.stderr)
    return not grown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", type=Path, nargs="+", metavar="build/rtl/SHAPE.json")
    parser.add_argument("--check-only", action="store_true", help="stop before mapping to gates")
    parser.add_argument("--ecp5", metavar="NEXTPNR", help="place and route with this instead")
    parser.add_argument("--replace", type=Path, action="append", default=[], metavar="FILE")
    args = parser.parse_args()

    if not args.check_only and not args.ecp5:
        print("| shape | levels | ANDs |\n|---|--:|--:|")
    try:
        within = [report(recipe, args) for recipe in args.recipes]
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error) if isinstance(error, OSError) else f"{error.cmd[0]} objects")
    sys.exit(0 if all(within) else 1)


if __name__ == "__main__":
    main()
