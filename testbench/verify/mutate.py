"""Measures the verification kit: plants one mistake at a time in the RTL, and sees what catches it.

Mutants are drawn by seed from all the logic of all shapes. Only the shapes that hold the changed
file are rebuilt, and the checks stop at the first that fails. Results are kept in the output
folder as they come, so the same command resumes a run; it also tries survivors again.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from equivalence import is_equivalent
from mutants import Mutant, mutants_of

ROOT = Path(__file__).resolve().parents[2]
BUILD_SHAPE = ROOT / "testbench/cmake/build_shape.py"
PLAN = Path(__file__).with_name("mutation.toml")
FORMAT = 1
TIMEOUT_SECONDS = 600
SURVIVED, UNBUILT = "survived", "does not build cleanly"
ARGUED, PROVEN = "argued equivalent", "proven equivalent"


@dataclass
class Kit:
    build: Path
    shapes: dict[str, list[Path]]
    checks: list[dict[str, str]]
    equivalent: set[str]

    @classmethod
    def load(cls, build: Path) -> "Kit":
        recipes = [json.loads(path.read_text()) for path in sorted(build.glob("rtl/*.json"))]
        shapes = {recipe["name"]: list(map(Path, recipe["sources"])) for recipe in recipes}
        if not shapes:
            sys.exit(f"{build} is not a build of Heddle")
        plan = tomllib.loads(PLAN.read_text("utf-8"))
        equivalent = {entry["mutant"] for entry in plan["equivalent"]}
        return cls(build, shapes, plan["check"], equivalent)

    def recipe(self, shape: str) -> Path:
        return self.build / "rtl" / f"{shape}.json"

    def files(self) -> list[Path]:
        """All but the generated packages."""
        sources = {path for paths in self.shapes.values() for path in paths}
        return sorted(path for path in sources if not path.is_relative_to(self.build))

    def failure(self, check: dict[str, str], folder: Path) -> str | None:
        """What the check says if it fails with the shapes in `folder`."""
        program, *arguments = check["command"].split()
        try:
            done = subprocess.run(
                [self.build / program, *arguments],
                env=os.environ | {"HEDDLE_RTL_PATH": str(folder)},
                cwd=folder,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return "time limit"
        return checker_named_in(done.stdout) if done.returncode else None

    def verdict(self, mutant: Mutant) -> str:
        """Builds each shape only when a check needs it."""
        unbuilt = [name for name, sources in self.shapes.items() if mutant.file in sources]
        shapes = list(unbuilt)
        with tempfile.TemporaryDirectory() as work:
            changed = mutant.write_to(Path(work))
            for check in self.checks:
                needed = [name for name in shapes if re.fullmatch(check["shapes"], name)]
                for name in [name for name in needed if name in unbuilt]:
                    unbuilt.remove(name)
                    command = [sys.executable, str(BUILD_SHAPE), str(self.recipe(name))]
                    command += ["-o", work, "-O0", "--no-waves", "--replace", str(changed)]
                    if not builds_cleanly(command):
                        return UNBUILT
                if needed and (checker := self.failure(check, Path(work))):
                    return f"{check['name']}: {checker}"
        return SURVIVED

    def explain(self, survivor: Mutant, proves: bool) -> str:
        shapes = [name for name, sources in self.shapes.items() if survivor.file in sources]
        with tempfile.TemporaryDirectory() as work:
            changed = survivor.write_to(Path(work))
            if proves and all(is_equivalent(self.recipe(name), changed) for name in shapes):
                return PROVEN
        return ARGUED if survivor.describe() in self.equivalent else SURVIVED


def builds_cleanly(command: list[str]) -> bool:
    """A mutant at which Verilator warns would never get as far as the checks."""
    uncached = os.environ | {"CCACHE_DISABLE": "1"}
    done = subprocess.run(command, env=uncached, capture_output=True, text=True, check=False)
    return done.returncode == 0 and "%Warning" not in done.stderr


def checker_named_in(output: str) -> str:
    if assertion := re.search(r"Assertion failed in \S*\.(\w+)", output):
        return f"assertion {assertion[1]}"
    return "twin" if "RTL mismatch" in output else "final state or progress"


def read_results(file: Path) -> dict[str, str]:
    if not file.exists():
        return {}
    stored = json.loads(file.read_text("utf-8"))
    if stored["format"] != FORMAT:
        sys.exit(f"{file} has another format; remove it")
    return dict(stored["verdicts"])


def write_results(file: Path, verdicts: dict[str, str]) -> None:
    draft = file.with_suffix(".draft")
    stored = {"format": FORMAT, "verdicts": verdicts}
    draft.write_text(json.dumps(stored, indent=1, ensure_ascii=False), "utf-8")
    draft.replace(file)


def draw(files: list[Path], seed: int) -> list[Mutant]:
    """Each mutant's place depends only on itself, so an edit to the RTL keeps most of a draw."""
    named = {mutant.describe(): mutant for file in files for mutant in mutants_of(file)}
    order = sorted(named, key=lambda name: random.Random(f"{seed} {name}").random())
    return [named[name] for name in order]


def try_mutants(
    kit: Kit, drawn: list[Mutant], count: int, jobs: int, results: Path
) -> Iterator[tuple[Mutant, str]]:
    """Gives the verdicts of the first `count` mutants that build."""
    stored = read_results(results)

    def judge(mutant: Mutant) -> str:
        name = mutant.describe()
        if name in kit.equivalent and stored.get(name) == SURVIVED:
            return SURVIVED
        return stored[name] if stored.get(name, SURVIVED) != SURVIVED else kit.verdict(mutant)

    with ThreadPoolExecutor(jobs) as pool:
        while count > 0 and drawn:
            batch, drawn = drawn[:count], drawn[count:]
            for mutant, verdict in zip(batch, pool.map(judge, batch), strict=True):
                stored[mutant.describe()] = verdict
                write_results(results, stored)
                if verdict != UNBUILT:
                    count -= 1
                    yield mutant, verdict


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--output", type=Path, help="default: BUILD/mutation")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--files", default="*", help="a glob such as 'alu/*.sv'")
    parser.add_argument("--kinds", default=".*", help="a pattern such as 'reset|enable|width'")
    parser.add_argument("--prove", action="store_true", help="try Yosys on each survivor")
    args = parser.parse_args()
    if args.prove and not shutil.which("yosys"):
        parser.error("--prove needs Yosys 0.69 or newer")

    kit = Kit.load(args.build.resolve())
    files = [file for file in kit.files() if file.match(args.files)]
    if not files:
        sys.exit(f"no RTL file matches {args.files}")
    for name, sources in kit.shapes.items():
        # Unchanged RTL must survive the same treatment, or a kill would mean nothing.
        unchanged = Mutant(next(path for path in sources if path.stem == name), 1, 0, "", "")
        if set(sources) & set(files) and (verdict := kit.verdict(unchanged)) != SURVIVED:
            sys.exit(f"{name} fails without any mutant ({verdict})")
    output = args.output or kit.build / "mutation"
    output.mkdir(parents=True, exist_ok=True)

    tally: Counter[str] = Counter()
    drawn = [each for each in draw(files, args.seed) if re.fullmatch(args.kinds, each.kind)]
    for mutant, found in try_mutants(kit, drawn, args.count, args.jobs, output / "results.json"):
        verdict = kit.explain(mutant, args.prove) if found == SURVIVED else found
        tally[verdict] += 1
        print(f"[{verdict}] line {mutant.line} of {mutant.describe()}", flush=True)
    print(*(f"{count:5} {verdict}" for verdict, count in tally.most_common()), sep="\n")
    killed = tally.total() - tally[SURVIVED] - tally[ARGUED] - tally[PROVEN]
    print(f"killed {killed} of {tally.total()}, drawn from {len(drawn)}")
    return 1 if tally[SURVIVED] else 0


if __name__ == "__main__":
    sys.exit(main())
