"""The chip as the writer of a driver or of firmware meets it."""

import fcntl
import os
import signal
import socket
import stat
import struct
import subprocess
from contextlib import contextmanager

import pytest
from conftest import BUILD, ROOT

HEDDLE = BUILD / "bin/heddle"
CLIENT = BUILD / "tests/driver_client"
TUTORIAL = BUILD / "examples/tutorial_driver"
FIRMWARE = ROOT / "firmware/command_processor"
FAST = ("--mode", "fast")
HELLO, READ, WRITE, GRANT, REVOKE, WAIT, ERROR = range(1, 8)
MAGIC = int.from_bytes(b"heddle\r\n", "little")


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


@pytest.mark.parametrize(("chip", "mode"), [("gk104", "rtl"), ("g80", "fast")])
def test_tutorial_driver_recovers_from_a_fault_and_runs_a_kernel(heddle, chip, mode):
    heddle("as", ROOT / "firmware/examples/squares.cu", "-o", "squares.hbin", "--chip", chip)
    done = heddle("run", "--chip", chip, "--mode", mode, "--", TUTORIAL, "squares.hbin")
    squares = " ".join(str(i * i + 1000 * (1 - i % 2)) for i in range(32))
    assert done.stdout == f"fault 1 at address 0x7000000\n{squares}\n"
    assert "mistake" not in done.stderr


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


def test_replay_repeats_a_run_without_its_driver(heddle, tmp_path):
    heddle(
        "run",
        "--mode",
        "cycle",
        "--record",
        "tape",
        "--trace-host",
        "first",
        "--",
        CLIENT,
        "kernel",
    )
    heddle("replay", "tape", "--mode", "rtl", "--trace-host", "second")
    assert (tmp_path / "first").read_text() == (tmp_path / "second").read_text()
    assert "departs" in heddle("replay", "tape", "--chip", "g80", *FAST, status=2).stderr
    assert "not a recording" in heddle("replay", "first", status=2).stderr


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
            (message(HELLO, address=MAGIC, value=1), "another process"),
        ]:
            with connect(server, greet=False) as stranger:
                stranger.sendall(sent)
                assert said in refusal(stranger)
        owner.sendall(message(READ, value=2))
        assert owner.recv(26)[24:] == b"\x34\x12"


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
