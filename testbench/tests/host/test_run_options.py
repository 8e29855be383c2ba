"""A driver under `heddle run`, and the options that help to debug it."""

import signal
import subprocess

import pytest
from bring_up import CLIENT, FAST, HEDDLE


def test_registered_memory_may_share_a_page_of_the_stack(heddle):
    assert heddle("run", *FAST, "--", CLIENT, "registered").stdout == "ok\n"


def test_chip_runs_while_the_program_is_silent_and_outlives_its_death(heddle):
    done = heddle("run", *FAST, "--", "sh", "-c", '"$0" killed; "$0" kernel', CLIENT)
    assert done.stdout == "ok\n"


def test_program_that_dies_gives_its_signal(heddle):
    assert ": Killed" in heddle("run", *FAST, "--", CLIENT, "killed", status=137).stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_program_does_not_outlive_the_model(ending):
    command = [HEDDLE, "run", *FAST, "--", "sh", "-c", "echo started; exec sleep 600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as model:
        model.stdout.readline()
        model.send_signal(ending)
        model.communicate(timeout=60)  # The pipe closes only when the program has gone too.
    assert model.returncode in (-ending, 128 + ending)


def test_trace_names_registers_fields_packets_and_the_console(heddle, tmp_path):
    heddle("run", *FAST, "--trace-host", "host.txt", "--", CLIENT, "kernel")
    trace = (tmp_path / "host.txt").read_text()
    for text in (
        "write INTERRUPT_ENABLE = 0x7 FENCE|FAULT|TRAP",
        "read  FIRMWARE_STATE = 0x2 READY",
        "console: command processor ready",
        "channel 0: COPY 4 x 1 x 1 bytes to",
        "channel 0: LAUNCH",
        "channel 0: grid 1,1,1, block 1,1,1, 4 registers",
        "interrupt 0x1 FENCE",
    ):
        assert text in trace


def test_jitter_changes_the_timing_and_a_seed_repeats_it(heddle, tmp_path):
    def trace(*options):
        heddle("run", *FAST, "--trace-host", "host.txt", *options, "--", CLIENT, "kernel")
        return (tmp_path / "host.txt").read_text()

    assert trace("--jitter", 1) == trace("--jitter", 1) != trace("--jitter", 2)


@pytest.mark.parametrize(
    ("fault", "said"), [("lost-interrupt", "ok"), ("dma-error:2", "BUS_ERROR"), ("hang", "hangs")]
)
def test_injected_fault_reaches_the_driver(heddle, fault, said):
    done = heddle("run", *FAST, "--inject", fault, "--", CLIENT, "kernel", status=int(said != "ok"))
    assert said in done.stdout


def test_replay_repeats_a_run_without_its_driver_or_its_options(heddle, tmp_path):
    options = ("--chip", "gt200", "--mode", "cycle", "--jitter", 3, "--inject", "lost-interrupt")
    heddle("run", *options, "--record", "tape", "--trace-host", "first", "--", CLIENT, "kernel")
    said = heddle("replay", "--mode", "rtl", "tape", "--trace-host", "second").stderr
    assert "gt200, rtl mode" in said
    assert (tmp_path / "first").read_text() == (tmp_path / "second").read_text()
    assert "departs" in heddle("replay", "tape", "--chip", "g80", status=2).stderr


def test_replay_refuses_what_is_no_whole_recording_and_never_writes_over_one(heddle, tmp_path):
    heddle("run", *FAST, "--record", "tape", "--", CLIENT, "kernel")
    tape = (tmp_path / "tape").read_bytes()
    (tmp_path / "cut").write_bytes(tape[:-1])
    assert "breaks off" in heddle("replay", "cut", status=2).stderr
    assert "not a recording" in heddle("replay", CLIENT, status=2).stderr
    heddle("replay", "tape", "--record", "tape", status=2)
    assert (tmp_path / "tape").read_bytes() == tape
