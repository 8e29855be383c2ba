"""Proves that a changed RTL file gives the same outputs and next state, from any state."""

import subprocess
import tempfile
from pathlib import Path

from yosys import run_yosys

TO_GATES = [
    "memory; techmap; dffunmap; aigmap; setundef -zero; opt_clean",
    # The writer takes some inputs for undriven wires, and makes them the inputs that they are.
    "logger -nowarn undriven; write_aiger out",
]
TIMEOUT_SECONDS = 300


def is_equivalent(recipe_file: Path, changed: Path) -> bool:
    """False means not proven."""
    # A module is compared alone. A package needs the shape, and so does a module with parameters.
    needs_shape = changed.stem.endswith("_pkg") or "  parameter " in changed.read_text()
    top = recipe_file.stem if needs_shape else changed.stem
    with tempfile.TemporaryDirectory() as work:
        for name, replacements in (("old.aig", []), ("new.aig", [changed])):
            gates = run_yosys(recipe_file, replacements, top, TO_GATES, one_lane=True)
            Path(work, name).write_bytes(gates)
        command = ["yosys-abc", "-c", f"&cec -T {TIMEOUT_SECONDS} old.aig new.aig"]
        done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
    return "Networks are equivalent" in done.stdout
