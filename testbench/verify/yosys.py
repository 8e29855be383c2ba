"""Runs Yosys on the sources of a shape."""

import json
import subprocess
import tempfile
from pathlib import Path

# Its lanes share no logic, and mapping all eight at once takes ten gigabytes.
MAPPED_BY_LANE = "alu_slice"


def run_yosys(
    recipe_file: Path, replacements: list[Path], top: str, commands: list[str], one_lane: bool
) -> bytes:
    """Reads the module `top`, runs the commands, and returns what they wrote to the file `out`."""
    recipe = json.loads(recipe_file.read_text())
    sources = [Path(source) for source in recipe["sources"]]
    headers = [header for source in sources for header in source.parent.glob("*.svh")]
    options = [option for option in recipe["verilator_options"] if option.startswith("-D")]
    if one_lane and top == MAPPED_BY_LANE:
        options.append("-G Lanes=1")
    # These only check, and bind to a module that may lie above `top`.
    names = [path.name for path in sources if not path.stem.endswith(("_contract", "_checks"))]
    read = " ".join([f"read_slang --ignore-assertions -I . --top {top}", *options, *names])
    # Links give the sources names that need no quoting.
    with tempfile.TemporaryDirectory() as work:
        for name, path in {path.name: path for path in sources + headers + replacements}.items():
            Path(work, name).symlink_to(path.resolve())
        subprocess.run(["yosys", "-q", "-p", "\n".join([read, *commands])], cwd=work, check=True)
        return Path(work, "out").read_bytes()
