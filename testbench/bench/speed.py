#!/usr/bin/env python3
"""Times the six workloads under heddle, in turns with what it is compared with. Needs nvcc.

Each comparison is a ratio within one run of this script: to another build, to GPGPU-Sim, to one
host thread, or to the same run without a waveform or the sanitizer.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent / "workloads"
NAMES = sorted(source.stem for source in WORKLOADS.glob("*.cu"))
PEER_MODES = {"rtl": "performance", "cycle": "performance", "fast": "functional"}
# Workloads and their arguments, that take five seconds or more on one thread.
LONG_JOBS = {
    "rtl": ["sgemm 288", "stencil 256 30"],
    "cycle": ["sgemm 512", "stencil 512 30"],
    "fast": ["sgemm 1792", "nbody 45056"],
}
SANITIZER_FINDING = 5  # bfs has a harmless race.

Words = list[str | Path]
# The command that runs a workload, given its name and arguments, and options for heddle.
CommandOf = Callable[..., Words]


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    peak_mb: float
    wall_s: float
    printed: str


def measure_once(command: Words, must_print: str = "PASS") -> Cost:
    """User and system time of the command and of all that it waits for."""
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.monotonic() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = output.read().decode(errors="replace")
    if process.returncode not in (0, SANITIZER_FINDING) or must_print not in printed:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{printed}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, wall_s, printed)


def measure_in_turns(commands: list[Words], runs: int) -> list[Cost]:
    """The quickest run of each: a shared machine only ever adds time, and adds it unevenly."""
    rounds = [[measure_once(command) for command in commands] for _ in range(runs)]
    return [min(costs, key=lambda cost: cost.wall_s) for costs in zip(*rounds, strict=True)]


def build(source: Path, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    program = folder / source.stem
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        compiler = ["nvcc", "-arch=compute_75", "--cudart", "shared", "-O2"]
        draft = program.with_suffix(f".{os.getpid()}")  # Another run may be building it too.
        subprocess.run([*compiler, source, "-o", draft], check=True)
        draft.rename(program)
    return program


def compare(
    mode: str, jobs: list[str], costs_of: Callable[[str, str], list[Cost]], clock: str = "cpu_s"
) -> None:
    """`costs_of(job, mode)` gives our cost, and that of what it is compared with."""
    print(f"{'mode':6}{'workload':15}{clock:>8}{'other':>8}{'faster':>9}{'MB':>6}{'other':>7}")
    ratios = []
    for job in jobs:
        ours, other = costs_of(job, mode)
        our_s, other_s = getattr(ours, clock), getattr(other, clock)
        ratios.append(other_s / our_s)
        print(
            f"{mode:6}{job:15}{our_s:8.3f}{other_s:8.3f}{ratios[-1]:8.2f}x"
            f"{ours.peak_mb:6.0f}{other.peak_mb:7.0f}",
            flush=True,
        )
    print(f"{mode:6}{'geometric mean':31}{statistics.geometric_mean(ratios):8.2f}x")


def compare_with_recording(command: CommandOf, jobs: list[str], waveform: Path, runs: int) -> None:
    print(
        f"{'workload':12}{'CPU s':>8}{'--wave':>8}{'ratio':>7}{'MB':>6}{'--wave':>8}{'file MB':>9}"
    )
    for job in jobs:
        plain, recorded = measure_in_turns([command(job), command(job, "--wave", waveform)], runs)
        print(
            f"{job:12}{plain.cpu_s:8.2f}{recorded.cpu_s:8.2f}{recorded.cpu_s / plain.cpu_s:7.2f}"
            f"{plain.peak_mb:6.0f}{recorded.peak_mb:8.0f}{waveform.stat().st_size / 2**20:9.0f}",
            flush=True,
        )
        waveform.unlink()


def compare_with_sanitizer(command: CommandOf, jobs: list[str], runs: int) -> None:
    print(f"{'workload':12}{'CPU s':>8}{'memory':>8}{'all':>8}{'MB':>6}{'all':>6}")
    variants = [(), ("--sanitize", "memory"), ("--sanitize", "all")]
    for job in jobs:
        commands = [command(job, "--mode", "fast", *more) for more in variants]
        plain, memory, everything = measure_in_turns(commands, runs)
        print(
            f"{job:12}{plain.cpu_s:8.2f}{memory.cpu_s / plain.cpu_s:7.2f}x"
            f"{everything.cpu_s / plain.cpu_s:7.2f}x{plain.peak_mb:6.0f}{everything.peak_mb:6.0f}",
            flush=True,
        )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="default: build")
    parser.add_argument("--chip", default="gk104", help="default: gk104")
    parser.add_argument("--mode", choices=list(PEER_MODES), action="append", help="default: all")
    parser.add_argument("--only", nargs="+", metavar="JOB", help="such as bfs or 'sgemm 768'")
    parser.add_argument("--runs", type=int, default=3, help="the quickest counts; default: 3")
    other = parser.add_mutually_exclusive_group(required=True)
    other.add_argument("--against", type=Path, metavar="BUILD", help="another build of Heddle")
    other.add_argument(
        "--peer",
        type=Path,
        metavar="SCRIPT",
        help="it runs GPGPU-Sim, given `performance` or `functional`, a workload and its arguments",
    )
    other.add_argument("--threads", metavar="N", help="the wall time of so many against one")
    other.add_argument("--wave", action="store_true", help="time recording, in rtl mode")
    other.add_argument("--sanitize", action="store_true", help="time the sanitizer")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    folder = options.build.resolve() / "workloads"
    peer_costs: dict[tuple[str, str], Cost] = {}

    def command(job: str, *more: str | Path, of: Path = options.build) -> Words:
        name, *arguments = job.split()
        program = build(WORKLOADS / f"{name}.cu", folder)
        return [of / "bin/heddle", "run", "--chip", options.chip, *more, "--", program, *arguments]

    def costs_of(job: str, mode: str) -> list[Cost]:
        ours = command(job, "--mode", mode)
        if options.threads:
            commands = [
                command(job, "--mode", mode, "--threads", n) for n in (options.threads, "1")
            ]
            return measure_in_turns(commands, options.runs)
        if options.against:
            other = command(job, "--mode", mode, of=options.against)
            return measure_in_turns([ours, other], options.runs)
        if (key := (PEER_MODES[mode], job)) not in peer_costs:
            peer_costs[key] = measure_once(
                [options.peer.absolute(), PEER_MODES[mode], *job.split()]
            )
        return [*measure_in_turns([ours], options.runs), peer_costs[key]]

    if not options.threads:
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # So any build takes one thread.
    if options.wave:
        compare_with_recording(command, options.only or NAMES, folder / "run.fst", options.runs)
    elif options.sanitize:
        compare_with_sanitizer(command, options.only or NAMES, options.runs)
    else:
        for mode in options.mode or PEER_MODES:
            jobs = options.only or (LONG_JOBS[mode] if options.threads else NAMES)
            compare(mode, jobs, costs_of, "wall_s" if options.threads else "cpu_s")


if __name__ == "__main__":
    main()
