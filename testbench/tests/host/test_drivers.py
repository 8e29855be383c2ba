"""The chip as the writer of a driver or of firmware meets it."""

import fcntl
import os
import re
import select
import signal
import socket
import stat
import struct
import subprocess
from contextlib import ExitStack, contextmanager
from functools import cache

import pytest
from conftest import BUILD, ROOT

HEDDLE = BUILD / "bin/heddle"
CLIENT = BUILD / "tests/driver_client"
TUTORIAL = BUILD / "examples/tutorial"
EXAMPLE = ROOT / "firmware/examples/tutorial"
FIRMWARE = ROOT / "firmware/command_processor"
FAST = ("--mode", "fast")
HELLO, READ, WRITE, GRANT, REVOKE, WAIT, ERROR = range(1, 8)
MAGIC = int.from_bytes(b"heddle\r\n", "little")
VARIABLES = "variables 1 1 0 @4 1 1.5f 9,4"
TOUR = [VARIABLES, "store 1 1 0 8", VARIABLES, "stack 1 4 0 @4 8", "reverse 1 4 16 @4"]
TOUR += ["filter 1 1 0 @1", "services 1 1 0"]
TOUR_OUTPUT = "8 41 45 5\n8 42 45 5\n21 34 55 89\n103 102 101 100\n200\n"
PRINTED = "ok -5  10000000000 2.50 z 100%\n"


def message(kind, space=0, size=0, address=0, value=0):
    return struct.pack("<HHIQQ", kind, space, size, address, value)


def connect(path, *, greet=True):
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(60)
    client.connect(str(path))
    if greet:
        client.sendall(message(HELLO, address=MAGIC, value=1))
        assert client.recv(24) == message(HELLO, value=1)
    return client


def refusal(client):
    reply = client.recv(4096)
    assert reply[0] == ERROR
    return reply[24:].decode()


@contextmanager
def serving(path, *options):
    command = [HEDDLE, "serve", *FAST, "--socket", path, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout.readline() == f"HEDDLE_SOCKET={path}\n"
            yield
        finally:
            server.terminate()
    assert not path.exists()


def run_client(path, *command):
    env = {"HEDDLE_SOCKET": str(path)}
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=False)


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "s"):
        yield tmp_path / "s"


@pytest.fixture
def build_firmware(tmp_path):
    def build(source, march="rv32im"):
        (tmp_path / "firmware.c").write_text(source)
        command = ["clang", "--target=riscv32", f"-march={march}", "-mno-relax", "-O1", "-I", ROOT]
        command += ["-ffreestanding", "-nostdlib", "-fuse-ld=lld", "-T", FIRMWARE / "memory.ld"]
        subprocess.run([*command, "firmware.c", "-o", "firmware.elf"], cwd=tmp_path, check=True)
        return "firmware.elf"

    return build


def changed_firmware(old, new):
    source = (FIRMWARE / "main.c").read_text()
    assert source.count(old) == 1
    return source.replace(old, new)


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    """Compiles the tutorial's kernels once for each width of address."""
    folder = tmp_path_factory.mktemp("tour")

    @cache
    def compiled(chip):
        command = [HEDDLE, "as", EXAMPLE / "kernels.cu", "-o", folder / f"{chip}.hbin"]
        subprocess.run([*command, "--chip", chip], check=True)
        return command[-1]

    return lambda chip="gk104": compiled("g92" if chip[1] not in "fk" else "gf100")


@pytest.mark.parametrize("chip", ["g80", "g92", "gt215", "gt200", "gf100", "gf104", "gk104"])
def test_tutorial_loads_all_that_a_module_can_need_and_recovers_from_a_fault(tour, tmp_path, chip):
    with serving(tmp_path / "s", "--chip", chip, "--trace-host", tmp_path / "trace"):
        done = run_client(tmp_path / "s", TUTORIAL, tour(chip), *TOUR)
    has_atomics = chip != "g80"
    assert done.stdout == TOUR_OUTPUT + PRINTED * has_atomics
    assert re.findall(r"cause 5, fault (\d+)", done.stderr) == ["1"] + ["12"] * (not has_atomics)
    assert "mistake" not in (tmp_path / "trace").read_text()


def test_tutorial_runs_on_the_rtl_with_its_own_firmware_and_jitter(heddle, tour, build_firmware):
    image = build_firmware((EXAMPLE / "firmware.c").read_text())
    done = heddle(
        "run", "--firmware", image, "--jitter", 1, "--", TUTORIAL, tour(), *TOUR, status=3
    )
    assert done.stdout == TOUR_OUTPUT + PRINTED


def test_tutorial_applies_addends_and_shifts_and_takes_three_dimensions(heddle, tmp_path):
    (tmp_path / "k.hasm").write_text("""
        .hasm 1
        .global aligned 8 4096
        .kernel k
        .param u64 out
        .bytes 00 00 00 00
        .address 0 aligned 80 1 4
        mov r0, c[0][0x40]
        mov r1, c[0][0x44]
        mov r2, c[1][0x0]
        mov r3, c[0][0x14]
        st.global.b64.a64 [r0], r2
        exit""")
    heddle("as", "k.hasm", "-o", "k.hbin")
    assert heddle("run", *FAST, "--", TUTORIAL, "k.hbin", "k 1,2,3 1,1,2 0 @2").stdout == "5 3\n"


@pytest.mark.parametrize(
    ("fault", "output"), [("lost-interrupt", 2), ("dma-error", 2), ("hang", 1)]
)
def test_tutorial_recovers_from_each_injected_fault(heddle, tour, fault, output):
    command = ("--inject", fault, "--", TUTORIAL, tour(), *["store 1 1 0 @1"] * 2)
    done = heddle("run", *FAST, *command, status=3 * (fault == "hang"))
    assert f"injected {fault}" in done.stderr
    assert done.stdout == "1\n" * output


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


def test_bug_planted_in_the_firmware_changes_the_result(heddle, build_firmware):
    image = build_firmware(changed_firmware("command_at(HEDDLE_COMMAND_LAUNCH, address);", ""))
    done = heddle("run", "--check", "off", "--firmware", image, "--", CLIENT, "kernel", status=1)
    assert done.stdout == "wrong\n"


def test_firmware_trap_gives_its_pc_and_symbol(heddle, build_firmware):
    source = changed_firmware("command_at(HEDDLE_COMMAND_LAUNCH, address);", "stumble();")
    stumble = "__attribute__((noinline)) void stumble(void) { *(volatile int*)0x20000 = 1; }\n"
    image = build_firmware(stumble + source)
    done = heddle("run", *FAST, "--firmware", image, "--", CLIENT, "kernel", status=1)
    assert "firmware trap BAD_ACCESS at PC 0x" in done.stderr
    assert " in stumble+0x" in done.stderr
    assert "FIRMWARE_TRAP" in done.stdout


def test_wild_jump_in_assembly_gives_the_label_that_it_came_from(heddle, build_firmware):
    code = r".section .start, \"ax\"; .globl start; start: li a0, 0x20000; leap: jr a0"
    image = build_firmware(f'__asm__("{code}");')
    done = heddle("run", *FAST, "--firmware", image, "--", CLIENT, "kernel", status=1)
    assert "BAD_JUMP at PC 0x20000, after a jump from 0x4 in leap+0x0" in done.stderr


def test_core_computes_the_corner_cases_of_rv32im(heddle, build_firmware):
    low = -(2**31)
    cases = [
        ("div", low, -1, low), ("rem", low, -1, 0), ("div", 7, 0, -1), ("divu", 7, 0, -1),
        ("rem", -7, 0, -7), ("remu", 7, 0, 7), ("div", -7, 2, -3), ("rem", -7, 2, -1),
        ("mulh", -1, -1, 0), ("mulhu", -1, -1, -2), ("mulhsu", -1, -1, -1), ("mul", -3, 5, -15),
        ("sra", -8, 33, -4), ("srl", -8, 30, 3), ("sll", 1, 63, low), ("slt", -1, 0, 1),
        ("sltu", -1, 0, 0), ("sub", 0, 1, -1), ("xor", 6, 3, 5),
    ]  # fmt: skip
    checks = "".join(
        f'__asm__("{op} %0, %1, %2" : "=r"(d) : "r"((int){a}), "r"((int){b}));'
        f"if (d != (int){want}) __builtin_trap();"
        for op, a, b, want in cases
    )
    checks += "static volatile signed char byte = -2; if (byte != -2) __builtin_trap();"
    image = build_firmware(
        changed_firmware("int main(void) {", f"int main(void) {{ int d; {checks}")
    )
    assert heddle("run", *FAST, "--firmware", image, "--", CLIENT, "kernel").stdout == "ok\n"


def test_firmware_that_the_core_cannot_run_is_refused(heddle, build_firmware):
    image = build_firmware((FIRMWARE / "main.c").read_text(), march="rv32imc")
    assert "-march=rv32im" in heddle("run", "--firmware", image, "--", "true", status=2).stderr
    assert "RISC-V" in heddle("run", "--firmware", CLIENT, "--", "true", status=2).stderr


def test_socket_is_for_its_owner_only(server):
    assert stat.S_IMODE(server.stat().st_mode) == 0o600


def test_server_does_not_replace_a_file_or_a_live_socket(heddle, server, tmp_path):
    (tmp_path / "file").write_text("kept")
    for path in ("file", server):
        assert "in use" in heddle("serve", "--socket", path, status=2).stderr
    assert (tmp_path / "file").read_text() == "kept"


def test_nonsense_ends_only_its_own_connection(server):
    with connect(server) as owner:
        for sent, said in [
            (b"GET / HTTP/1.1\r\nHost: heddle\r\n\r\n", "not a greeting"),
            (message(HELLO, address=MAGIC, value=2), "version is 1"),
            (message(HELLO, address=MAGIC, value=1), f"process {os.getpid()} has the chip"),
        ]:
            with connect(server, greet=False) as stranger:
                stranger.sendall(sent)
                assert said in refusal(stranger)
        owner.sendall(message(READ, value=2))
        assert owner.recv(26)[24:] == b"\x34\x12"


def test_silent_connections_lock_nobody_out(server):
    with ExitStack() as stack:
        for sent in [b"", b"half"] * 50:
            stack.enter_context(connect(server, greet=False)).sendall(sent)
        assert run_client(server, CLIENT, "kernel").stdout == "ok\n"


def test_client_that_reads_no_replies_or_dies_in_a_wait_frees_the_chip(server):
    with connect(server) as deaf:
        deaf.sendall(message(READ, space=2, value=65536) * 100)
        select.select([deaf], [], [])
        assert run_client(server, CLIENT, "kernel").stdout == "ok\n"
    with connect(server) as sleeper:
        sleeper.sendall(message(WRITE, size=1, address=4) + b"\2")
        sleeper.sendall(message(WRITE, space=1, size=4, address=0x14) + b"\xff" * 4)
        sleeper.sendall(message(WAIT, value=1 << 63))
    assert run_client(server, CLIENT, "kernel").stdout == "ok\n"


def test_server_outlives_each_bad_request(server):
    for sent, said in [
        (message(99), "no request of type 99"),
        (message(READ, space=3), "no space 3"),
        (message(READ, value=1 << 40), "too long"),
        (message(WRITE, size=1 << 30), "cannot carry"),
        (message(GRANT, value=4096), "memfd"),
        (message(REVOKE, address=4096), "no grant"),
    ]:
        with connect(server) as client:
            client.sendall(sent)
            assert said in refusal(client)
    assert run_client(server, CLIENT, "killed").returncode == -signal.SIGKILL
    assert run_client(server, CLIENT, "kernel").stdout == "ok\n"


@pytest.mark.parametrize("sealed", [False, True])
def test_only_memory_that_cannot_shrink_is_granted(server, sealed):
    with connect(server) as client, open(os.memfd_create("dma", os.MFD_ALLOW_SEALING)) as memory:
        os.ftruncate(memory.fileno(), 4096)
        fcntl.fcntl(memory, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK * sealed)
        socket.send_fds(client, [message(GRANT, value=4096)], [memory.fileno()])
        assert client.recv(24)[0] == (GRANT if sealed else ERROR)
