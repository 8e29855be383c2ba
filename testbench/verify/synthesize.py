"""Synthesises RTL shapes to generic gates with Yosys, and prints their sizes as a table.

It fails on a latch, a combinational loop, or a wire with no driver or several.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from yosys import MAPPED_BY_LANE, run_yosys

LATCHES = "t:$dlatch t:$adlatch t:$dlatchsr t:$sr"
MAPPING = "synth -noshare -run :fine; memory_map; techmap; opt_clean; abc -script +strash;map"


def synthesize(recipe_file: Path, replacements: list[Path], gates: bool) -> dict[str, int]:
    """Returns how many cells of each type the shape has."""
    commands = [
        f"select -assert-none {LATCHES}",
        "opt_clean; check -assert",
        f"{MAPPING}\nopt_clean" if gates else "",
        "tee -q -o out stat -json",
    ]
    report = run_yosys(recipe_file, replacements, recipe_file.stem, commands, one_lane=gates)
    return dict(json.loads(report)["design"]["num_cells_by_type"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", type=Path, nargs="+", metavar="build/rtl/SHAPE.json")
    parser.add_argument("--check-only", action="store_true", help="stop before mapping to gates")
    parser.add_argument("--replace", type=Path, action="append", default=[], metavar="FILE")
    args = parser.parse_args()

    if not args.check_only:
        print("| shape | gates | flip-flops |\n|---|--:|--:|")
    for recipe in args.recipes:
        try:
            cells = synthesize(recipe, args.replace, not args.check_only)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"{recipe.stem}: {error if isinstance(error, OSError) else 'Yosys objects'}")
        flops = sum(count for kind, count in cells.items() if "DFF" in kind)
        part = ", with one of its 8 lanes" if recipe.stem == MAPPED_BY_LANE else ""
        row = f"| `{recipe.stem}`{part} | {sum(cells.values()) - flops:,} | {flops:,} |"
        print(f"{recipe.stem}: no latch or loop" if args.check_only else row, flush=True)


if __name__ == "__main__":
    main()
