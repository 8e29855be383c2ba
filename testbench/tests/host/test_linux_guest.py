"""The kernel module in a QEMU guest. Skipped until ./bootstrap linux has prepared one."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD

HEDDLE = BUILD / "bin/heddle"
CLIENT = BUILD / "tests/driver_client"
LINUX = ("run", "--linux", "--mode", "fast")

pytestmark = pytest.mark.skipif(
    not (BUILD / "share/heddle/linux/heddle.ko").exists(), reason="needs ./bootstrap linux"
)

TINY_MODULE = """
#include <linux/module.h>
#include <linux/pci.h>
static int probe(struct pci_dev *pci, const struct pci_device_id *id) {
  if (pcim_enable_device(pci)) return -EIO;
  pr_info("tiny: ID %x\\n", readl(pcim_iomap(pci, 0, 0)));
  return 0;
}
static int set_crash(const char *text, const struct kernel_param *parameter) { BUG(); }
module_param_call(crash, set_crash, NULL, NULL, 0200);
static const struct pci_device_id ids[] = {{PCI_DEVICE(0x1234, 0x4844)}, {}};
static struct pci_driver tiny = {.name = "tiny", .id_table = ids, .probe = probe};
module_pci_driver(tiny);
MODULE_LICENSE("GPL");
"""


@pytest.fixture(scope="module")
def tiny_module(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    (folder / "tiny.c").write_text(TINY_MODULE)
    (folder / "Kbuild").write_text("obj-m := tiny.o\n")
    make = ["make", "-s", "-C", BUILD / "linux/headers", f"M={folder}", "modules"]
    subprocess.run(make, check=True)
    return folder / "tiny.ko"


def test_processes_are_isolated_and_one_killed_in_mid_kernel_leaves_the_chip_usable(heddle):
    script = '"$0" isolation; "$0" killed; "$0" registered; "$0" kernel; echo "$1" >&2; exit 7'
    done = heddle(*LINUX, "--", "sh", "-c", script, CLIENT, "it's $text", status=7)
    assert done.stdout == "ok\nok\nok\n"
    assert "it's $text\n" in done.stderr
    assert "mistake" not in done.stderr
    assert re.fullmatch(r"guest interrupts: [1-9]\d*", done.stderr.splitlines()[-1])


def test_own_module_finds_the_chip_and_its_oops_keeps_the_console(heddle, tiny_module, tmp_path):
    script = "dmesg | grep tiny:; echo 1 >/sys/module/tiny/parameters/crash"
    command = (*LINUX, "--module", tiny_module, "--", "sh", "-c", script)
    done = heddle(*command, status=1, env={"TMPDIR": str(tmp_path)})
    assert "tiny: ID 48444c01" in done.stdout
    log = Path(re.search(r"console log is in (.*)", done.stderr)[1])
    assert "set_crash" in log.read_text()


def test_own_machine_finds_the_chip_with_the_printed_arguments(tmp_path):
    serve = [HEDDLE, "serve", "--qemu", "--mode", "fast", "--socket", tmp_path / "a,b"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            machine = [HEDDLE, "attach", tmp_path / "a,b", "--", "qemu-system-x86_64"]
            machine += shlex.split(server.stdout.readline())
            machine += ["-S", "-nodefaults", "-display", "none", "-monitor", "stdio"]
            for _ in range(2):
                said = subprocess.check_output(
                    machine, input="info pci\nquit\n", text=True, timeout=60
                )
                assert re.search(r"BAR1: 32 bit memory .*0x03fffffe", said)
        finally:
            server.terminate()
