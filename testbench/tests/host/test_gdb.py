"""--gdb-firmware, driven by a stock GDB."""

import re
import signal
import socket

import pytest
from bring_up import CLIENT, FAST, FIRMWARE, build_firmware, debug, held, needs_gdb


def exchange(link, packet):
    link.sendall(packet)
    seen = b""
    while not (reply := re.search(rb"\$(.*)#..", seen)):
        seen += link.recv(4096) or pytest.fail("the connection is closed")
    return reply[1].decode()


def framed(text):
    return f"${text}#{sum(text.encode()) % 256:02x}".encode()


@needs_gdb
def test_gdb_breaks_watches_and_steps_and_leaves_the_run_as_it_was(heddle, tmp_path):
    image = build_firmware(tmp_path, (FIRMWARE / "main.c").read_text(), "-O0", "-g")
    program = ("--firmware", image, "--", CLIENT, "kernel")
    heddle("run", *FAST, "--trace-host", "alone", *program)
    time = "print *(unsigned*)0x4000008c"
    commands = ["print $pc", "stepi", "print $pc", "break start_copy", "continue", "backtrace"]
    commands += [time, "shell sleep 0.1", time, "print packet->rows", "print/x $mie", "next"]
    commands += ["delete", "watch last_ticket", "continue", "delete", "rwatch slicing", "continue"]
    with held(tmp_path, "run", "--trace-host", "watched", *program) as (process, port):
        said = debug(tmp_path, port, *commands, "delete", "continue")
        assert process.communicate(timeout=60)[0] == "ok\n"
    values = re.findall(r"^\$\d+ = (.*)", said, re.MULTILINE)
    assert values[0].endswith("0x0 <start>")
    assert values[1].endswith("0x4 <start+4>")
    assert values[2] == values[3]
    assert values[4:] == ["1", "0x880"]
    assert re.search(r"#\d+ .* in serve_by_priority", said)
    assert "Old value = 0\nNew value = 1" in said
    assert "Value = false" in said
    assert "exited normally" in said
    assert (tmp_path / "watched").read_text() == (tmp_path / "alone").read_text()


@needs_gdb
def test_gdb_stops_at_a_trap_and_can_mend_it(tmp_path):
    source = (FIRMWARE / "main.c").read_text()
    bug = "volatile int* volatile wild; int main(void) { again: *wild = 1;"
    build_firmware(tmp_path, source.replace("int main(void) {", bug), "-O0", "-g")
    program = ("--firmware", "firmware.elf", "--", CLIENT, "kernel")
    with held(tmp_path, "run", *program) as (process, port):
        said = debug(tmp_path, port, "continue", "set var wild = 0xf000", "jump again")
        assert process.communicate(timeout=60)[0] == "ok\n"
    assert re.search(r"SIGSEGV.*\n.*main", said)


def test_idle_core_can_be_interrupted_and_a_signal_ends_a_server_that_is_stopped(tmp_path):
    with (
        held(tmp_path, "serve") as (process, port),
        socket.create_connection(("127.0.0.1", port), timeout=60) as link,
    ):
        assert exchange(link, b"$?#00" + framed("?")) == "T05"
        for wrong in (
            "mffff0,4",
            "Mfffe,4:01020304",
            "M0,1:zz",
            "P999=00",
            "G00",
            "Z0,10000,2",
        ):
            assert exchange(link, framed(wrong)) == "E01"
        assert exchange(link, framed("P5=78563412")) == "OK"
        assert exchange(link, framed("c") + b"\x03") == "T02"
        assert exchange(link, framed("p5")) == "78563412"
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=60) == 128 + signal.SIGTERM


def test_port_that_is_taken_is_refused(heddle):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = heddle("run", "--gdb-firmware", taken.getsockname()[1], "--", "true", status=2)
    assert "cannot listen on 127.0.0.1" in done.stderr
