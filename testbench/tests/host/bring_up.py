"""What the tests of drivers, firmware and the server share."""

import subprocess
from contextlib import contextmanager

from conftest import BUILD, ROOT

HEDDLE = BUILD / "bin/heddle"
CLIENT = BUILD / "tests/driver_client"
FIRMWARE = ROOT / "firmware/command_processor"
FAST = ("--mode", "fast")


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


def build_firmware(folder, source, *flags):
    (folder / "firmware.c").write_text(source)
    command = ["clang", "--target=riscv32", "-march=rv32imc", "-mno-relax", "-O1", "-I", ROOT]
    command += ["-ffreestanding", "-nostdlib", "-fuse-ld=lld", "-T", FIRMWARE / "memory.ld"]
    subprocess.run([*command, *flags, "firmware.c", "-o", "firmware.elf"], cwd=folder, check=True)
    return "firmware.elf"
