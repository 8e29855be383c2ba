#!/usr/bin/env python3
"""Times each class of instruction, memory space, call and observer in each mode. Needs nvcc.

A row's time is the CPU time of its job less that of the same job at size 0, so start-up does not
count, but for the row of that name. It fails if two builds print different results.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from growth import ptx_module
from speed import Words, build, measure_once

SOURCES = Path(__file__).resolve().parent / "wide"
# How many times smaller than in `fast` a job is.
SHRINK = {"fast": 1, "cycle": 20, "rtl": 100}
# A job is made larger until it takes this long, so that start-up's noise does not set its rate.
LEAST_SECONDS = 0.15
# The turns of each kernel of wide/kernels.cu in `fast`.
KERNELS = {
    **dict.fromkeys(["fp32", "fp64", "integer", "integer64", "conversion", "constant"], 2000),
    **dict.fromkeys(["fp16", "directed", "special", "division", "bit_fields", "video"], 500),
    **dict.fromkeys(["shuffle", "divergence", "contiguous", "bytes", "scattered", "local"], 500),
    **dict.fromkeys(["shared", "shared_atomics", "atomics", "filtered", "nearest", "surface"], 300),
}
CALLS = {"small_launches": 2000, "large_launches": 40, "small_copies": 2000, "large_copies": 100}
OBSERVERS = {
    "--stats": ["--stats", "stats.json"],
    "--report": ["--report", "report.html"],
    "--timeline": ["--timeline", "timeline.json"],
    "--trace": ["--trace", os.devnull],
    "--wave": ["--wave", "run.fst"],
    "--record": ["--record", "run.tape"],
    "--sanitize memory": ["--sanitize", "memory"],
    "--sanitize all": ["--sanitize", "all"],
}


@dataclass(frozen=True)
class Row:
    name: str
    size: int
    # Given a size, the words after `heddle run --mode MODE`.
    words: Callable[[int], Words]
    # What the rate counts. Without it, millions of thread instructions.
    unit: str = ""
    modes: tuple[str, ...] = tuple(SHRINK)


def all_rows(program: Path, folder: Path) -> list[Row]:
    launcher: Words = [sys.executable, SOURCES / "launches.py"]

    def job(name: str, *options: str) -> Callable[[int], Words]:
        return lambda size: [*options, "--", program, name, str(size)]

    def compiling(size: int) -> Words:
        module = ptx_module(folder, ["fma.rn.f32 %a, %a, %b, %a;\n" * size])
        return ["--", "env", f"XDG_CACHE_HOME={os.devnull}", *launcher, module, "1"]

    def python(size: int) -> Words:
        return ["--", *launcher, ptx_module(folder, [""]), str(size)]

    return [
        *(Row(name, turns, job(name)) for name, turns in KERNELS.items()),
        *(Row(name, count, job(name), "calls") for name, count in CALLS.items()),
        Row("compiling", 20_000, compiling, "PTX lines", ("fast",)),
        Row("python", 2000, python, "calls"),
        Row("guest", 500, job("small_launches", "--linux"), "calls", ("fast",)),
        *(
            Row(name, 100, job("shared", *options), modes=tuple(SHRINK)[name == "--wave" :])
            for name, options in OBSERVERS.items()
        ),
        Row("start-up", 0, job("fp32"), "runs"),
    ]


def instructions_of(row: Row, size: int, heddle: Path) -> int:
    """The thread instructions of a job, less those that it has at size 0."""

    def count(size: int) -> int:
        words = row.words(size)
        job = words[words.index("--") :]
        measure_once([heddle, "run", "--mode", "fast", "--stats", "count.json", *job])
        launches = json.loads(Path("count.json").read_text())["kernels"]
        return sum(launch["thread_instructions"] for launch in launches)

    return count(size) - count(0)


def rates(row: Row, mode: str, heddles: list[Path], runs: int) -> list[float]:
    """For each build. They run in turns, and the quickest run counts."""
    size = -(-row.size // SHRINK[mode])

    def seconds(heddle: Path, size: int) -> float:
        cost = measure_once([heddle, "run", "--mode", mode, *row.words(size)], must_print="")
        results.setdefault(size, set()).update(re.findall(r"PASS \w+", cost.printed))
        return cost.cpu_s

    results: dict[int, set[str]] = {}
    while size and seconds(heddles[0], size) < LEAST_SECONDS:
        size *= 3
    times = [[(seconds(each, 0), seconds(each, size)) for each in heddles] for _ in range(runs)]
    if any(len(printed) > 1 for printed in results.values()):
        sys.exit(f"{row.name} gives different results in {mode}: {results}")
    work = max(size, 1) if row.unit else instructions_of(row, size, heddles[0]) / 1e6
    return [
        work / max(min(full for _, full in own) - (size and min(idle for idle, _ in own)), 1e-3)
        for own in zip(*times, strict=True)
    ]


def can_run(build: Path, row: Row) -> bool:
    """Whether the build has the row's options, and its guest if it needs one."""
    words = row.words(0)
    options = [word for word in map(str, words[: words.index("--")]) if word.startswith("--")]
    usage = measure_once([build / "bin/heddle", "run", "--help"], must_print="").printed
    has_guest = (build / "share/heddle/linux").exists()
    return all(option in usage for option in options) and (has_guest or "--linux" not in options)


def show(row: Row, mode: str, builds: list[Path], runs: int) -> None:
    heddles = [each / "bin/heddle" for each in builds if can_run(each, row)]
    ours, *other = rates(row, mode, heddles, runs)
    compared = f"{other[0]:9.0f}{ours / other[0]:7.1f}" if other else " " * 16
    unit = row.unit or "million thread instructions"
    print(f"{mode:6}{row.name:20}{ours:13.0f}{compared}  {unit}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="default: build")
    parser.add_argument("--against", type=Path, metavar="BUILD", help="time this build too")
    parser.add_argument("--mode", choices=list(SHRINK), action="append", help="default: all")
    parser.add_argument("--only", nargs="+", metavar="ROW", help="default: all")
    parser.add_argument("--runs", type=int, default=2, help="the quickest counts; default: 2")
    options = parser.parse_args()
    builds = [each.resolve() for each in (options.build, options.against) if each]
    program = build(SOURCES / "kernels.cu", builds[0] / "workloads")
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # So that any build takes one thread.

    print(f"{'mode':6}{'job':20}{'a CPU second':>13}{'against':>9}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for mode in options.mode or SHRINK:
            for row in all_rows(program, Path(folder)):
                wanted = not options.only or row.name.lstrip("-") in options.only
                if wanted and mode in row.modes and can_run(builds[0], row):
                    show(row, mode, builds, options.runs)


if __name__ == "__main__":
    main()
