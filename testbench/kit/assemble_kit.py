"""Gathers what an installed Heddle needs to export its RTL, and to build a changed copy.

sources/     what `heddle rtl export` copies: the RTL, a file list for each shape, a FuseSoC core
rtl/         recipes for build_shape.py, with paths from that folder
include/     the adaptors, and the headers of ours that they include
formal/, examples/, tests/    the proofs, the small sizes, and the sign-off's directed tests
*.py         the scripts that the command runs
digest       changes whenever any of the above does
"""

import argparse
import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

Recipe = dict[str, Any]
Files = dict[str, Path]  # for each name in the kit, the file to copy

TESTBENCH = Path(__file__).resolve().parents[1]
# For each folder of the kit, what goes there as it is.
COPIES = {
    ".": ["cmake/build_shape.py", "kit/build_user_rtl.py"],
    "formal": ["formal/*.py", "formal/*v", "formal/*.svh"],
    "examples/small_scheduler": ["examples/small_scheduler/*.sv"],
    "tests": ["verify/closure/*.*"],
}
ONLY_CHECK = ("_contract", "_checks", "_coverpoints")
# build_shape.py includes these itself.
BUILD_HEADERS = [f"tlm/cosim/verilator/verilated_{name}.h" for name in ("cover", "tracer")]


def exported_name(source: Path) -> str:
    return f"rtl/{source.parent.name}/{source.name}"


def sources_of(recipe: Recipe) -> Files:
    sources = [Path(source) for source in recipe["sources"]]
    headers = sorted({header for each in sources for header in each.parent.glob("*.svh")})
    return {exported_name(path): path for path in sources + headers}


def add_with_includes(name: str, roots: list[str], found: Files) -> None:
    path = next((Path(root, name) for root in roots if Path(root, name).is_file()), None)
    if path and name not in found:
        found[name] = path
        for included in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
            add_with_includes(included, roots, found)


def synthesizable(recipe: Recipe) -> list[str]:
    return [name for name in sources_of(recipe) if not Path(name).stem.endswith(ONLY_CHECK)]


def file_list(recipe: Recipe) -> str:
    names = synthesizable(recipe)
    folders = sorted({f"+incdir+{Path(name).parent}" for name in names if name.endswith(".svh")})
    return "".join(f"{line}\n" for line in folders + names if not line.endswith(".svh"))


def fusesoc_core(recipes: list[Recipe], version: str) -> str:
    """Each shape is a file set, and a target that lints it."""
    text = f"CAPI=2:\nname: heddle:gpu:rtl:{version}\n"
    text += "description: The warp scheduler, barrier unit and arithmetic blocks of Heddle\n"
    text += "\nfilesets:\n"
    for recipe in recipes:
        text += f"  {recipe['name']}:\n    file_type: systemVerilogSource\n    files:\n"
        for name in synthesizable(recipe):
            text += f"      - {name}{': {is_include_file: true}' * name.endswith('.svh')}\n"
    text += "\ntargets:\n"
    for target, recipe in [("default", recipes[-1]), *((each["name"], each) for each in recipes)]:
        text += f"  {target}:\n    filesets: [{recipe['name']}]\n    toplevel: {recipe['top']}\n"
        text += "    flow: lint\n    flow_options: {tool: verilator}\n"
    return text


def portable(recipe: Recipe) -> Recipe:
    version = subprocess.check_output([recipe["verilator"], "--version"], text=True)
    return recipe | {
        "sources": [f"../sources/{exported_name(Path(each))}" for each in recipe["sources"]],
        "includes": ["../include"],
        "runtime": f"../../rtl/{Path(recipe['runtime']).name}",
        "launcher": [],
        "verilator_version": version.split()[1],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", type=Path, nargs="+")
    parser.add_argument("-o", dest="kit", type=Path, required=True)
    parser.add_argument("--version", required=True)
    parser.add_argument("--depfile", type=Path, required=True)
    args = parser.parse_args()
    recipes: list[Recipe] = [json.loads(path.read_text()) for path in args.recipes]

    copied = {
        f"{folder}/{path.name}": path
        for folder, patterns in COPIES.items()
        for pattern in patterns
        for path in sorted(TESTBENCH.glob(pattern))
    }
    written = {"sources/heddle.core": fusesoc_core(recipes, args.version)}
    for recipe in recipes:
        headers: Files = {}
        for name in (recipe["adaptor"], *BUILD_HEADERS):
            add_with_includes(name, recipe["includes"], headers)
        copied |= {f"include/{name}": path for name, path in headers.items()}
        copied |= {f"sources/{name}": path for name, path in sources_of(recipe).items()}
        written[f"sources/{recipe['name']}.f"] = file_list(recipe)
        written[f"rtl/{recipe['name']}.json"] = json.dumps(portable(recipe), indent=2)

    contents = {name: path.read_bytes() for name, path in copied.items()}
    contents |= {name: text.encode() for name, text in written.items()}
    contents["digest"] = hashlib.sha256(repr(contents).encode()).hexdigest().encode()
    shutil.rmtree(args.kit, ignore_errors=True)
    for name, data in contents.items():
        (args.kit / name).parent.mkdir(parents=True, exist_ok=True)
        (args.kit / name).write_bytes(data)
    target, *inputs = (str(path).replace(" ", "\\ ") for path in (args.kit, *copied.values()))
    args.depfile.write_text(f"{target}/digest: {' '.join(inputs)}\n")


if __name__ == "__main__":
    main()
