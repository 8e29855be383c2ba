"""Each check on the scheduler trips on a planted fault, and passes RTL that is only different."""

import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD, ROOT

KERNEL = Path(__file__).with_name("diverge.hasm")
RIGHT = [(thread ^ 128) + 2 - thread % 2 for thread in range(256)]


@pytest.fixture
def launch(heddle, tmp_path):
    def run(*options, **how):
        done = heddle(
            *("run", KERNEL, "--chip", "gt200", "--grid", 1, "--block", 256),
            *("--arg", "out:out.bin:1024", *options),
            **how,
        )
        if done.returncode == 0:
            done.words = list(struct.unpack("<256I", (tmp_path / "out.bin").read_bytes()))
        return done

    return run


@pytest.fixture(scope="module")
def lane_5_skips_its_side(plant):
    """CMakeLists.txt plants the same mistake in the twin of heddle_with_faulty_twin."""
    old = "fall_first ? lanes_q : active_d & ~lanes_q}"
    return plant("scheduler", "rtl/scheduler/flow_unit.sv", old, old.replace("}", " & ~32'h20}"))


@pytest.mark.parametrize("check", ["cycles", "results"])
def test_a_lost_lane_stops_the_run_and_is_named(launch, lane_5_skips_its_side, check):
    message = launch("--check", check, env=lane_5_skips_its_side, status=4).stderr
    assert re.search(r"cycle \d+, SM 0, warp \d+, lane 5\b", message)
    assert re.search(r"RTL 0xaaaaaa8a, \w+ 0xaaaaaaaa", message)
    assert "instruction: iadd" in message


def test_unchecked_a_lost_lane_changes_the_result(launch, lane_5_skips_its_side):
    assert launch("--check", "off").words == RIGHT
    words = launch("--check", "off", env=lane_5_skips_its_side).words
    assert [thread for thread in range(256) if words[thread] != RIGHT[thread]] == [
        *range(5, 256, 32)
    ]


def test_a_mistake_that_rtl_and_twin_share_is_caught_by_fast_mode(lane_5_skips_its_side, tmp_path):
    command = [BUILD / "bin/heddle_with_faulty_twin", "verify", "--test", KERNEL, "--shrink", "0"]
    done = subprocess.run(
        [*command, "--seeds", "1..1"],
        cwd=tmp_path,
        env=lane_5_skips_its_side,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 4
    assert "fast" in done.stderr and "RTL mismatch" not in done.stderr


def test_an_issue_over_a_pending_register_fails_its_assertion(launch, plant):
    changed = plant(
        "scheduler", "rtl/scheduler/scoreboard.sv", "is_written(first_tag_i, next_i) |", ""
    )
    assert "NoHazardIssues" in launch("--check", "off", env=changed, status=4).stderr


def test_a_barrier_that_opens_early_is_caught_by_the_lockstep(launch, plant):
    changed = plant("barrier_unit", "rtl/scheduler/barrier_unit.sv", "waiting == live &&", "")
    assert "barrier unit: released_o" in launch(env=changed, status=4).stderr
    assert launch("--check", "off", env=changed).words != RIGHT


def test_a_register_without_its_reset_shows_under_random_power_up(heddle, launch, plant):
    changed = plant(
        "barrier_unit",
        "rtl/scheduler/barrier_unit.sv",
        "rst_ni ? event_i : NoEvent",
        "rst_ni ? event_i : event_q",
    )
    assert launch(env=changed).words == RIGHT
    heddle("verify", "--seeds", "1..20", "--fail-fast", "--shrink", 0, env=changed, status=4)


def test_another_arbiter_passes_once_timing_is_left_to_it(heddle, launch, tmp_path):
    command = [sys.executable, ROOT / "testbench/cmake/build_shape.py", "-O0", "-o", tmp_path]
    command += ["--replace", ROOT / "testbench/examples/random_arbiter/warp_arbiter.sv"]
    subprocess.run([*command, BUILD / "rtl/scheduler.json"], check=True)
    changed = {"HEDDLE_RTL_PATH": str(tmp_path)}

    assert "issue_slot_o" in launch(env=changed, status=4).stderr
    assert launch("--check", "results", env=changed).words == RIGHT
    heddle("verify", "--seeds", "1..3", "--check", "results", env=changed)
