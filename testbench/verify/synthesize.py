"""Synthesises RTL shapes to generic gates with Yosys, and prints their sizes as a table.

It fails on a latch, a combinational loop, or a wire with no driver or several.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

LATCHES = "t:$dlatch t:$adlatch t:$dlatchsr t:$sr"
MAPPING = "synth -noshare -run :fine; memory_map; techmap; opt_clean; abc -script +strash;map"
# Its lanes share no logic, and mapping all eight at once takes ten gigabytes.
MAPPED_BY_LANE = "alu_slice"


def synthesize(
    yosys: str, recipe_file: Path, replacements: list[Path], gates: bool
) -> dict[str, int]:
    """Returns how many cells of each type the shape has."""
    recipe = json.loads(recipe_file.read_text())
    changed = {path.name: path.resolve() for path in replacements}
    sources = [Path(source) for source in recipe["sources"]]
    defines = [option for option in recipe["verilator_options"] if option.startswith("-D")]
    if gates and recipe["top"] == MAPPED_BY_LANE:
        defines.append("-G Lanes=1")
    script = [
        f"read_slang --ignore-assertions -I . --top {recipe['top']} {' '.join(defines)} "
        + " ".join(source.name for source in sources),
        f"select -assert-none {LATCHES}",
        "opt_clean; check -assert",
        f"{MAPPING}\nopt_clean" if gates else "",
        "tee -q -o cells.json stat -json",
    ]
    # Links give the sources names that need no quoting.
    with tempfile.TemporaryDirectory() as work:
        for source in sources:
            Path(work, source.name).symlink_to(changed.get(source.name, source))
        for header in {header for source in sources for header in source.parent.glob("*.svh")}:
            Path(work, header.name).symlink_to(header)
        subprocess.run([yosys, "-q", "-p", "\n".join(script)], cwd=work, check=True)
        report = json.loads(Path(work, "cells.json").read_text())
    return dict(report["design"]["num_cells_by_type"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", type=Path, nargs="+", metavar="build/rtl/SHAPE.json")
    parser.add_argument("--yosys", default="yosys", help="0.69 or newer")
    parser.add_argument("--check-only", action="store_true", help="stop before mapping to gates")
    parser.add_argument("--replace", type=Path, action="append", default=[], metavar="FILE")
    args = parser.parse_args()

    if not args.check_only:
        print("| shape | gates | flip-flops |\n|---|--:|--:|")
    for recipe in args.recipes:
        try:
            cells = synthesize(args.yosys, recipe, args.replace, not args.check_only)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"{recipe.stem}: {error if isinstance(error, OSError) else 'Yosys objects'}")
        flops = sum(count for kind, count in cells.items() if "DFF" in kind)
        part = ", each of 8 lanes" if recipe.stem == MAPPED_BY_LANE else ""
        row = f"| `{recipe.stem}`{part} | {sum(cells.values()) - flops:,} | {flops:,} |"
        print(f"{recipe.stem}: no latch or loop" if args.check_only else row, flush=True)


if __name__ == "__main__":
    main()
