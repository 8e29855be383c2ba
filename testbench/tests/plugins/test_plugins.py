"""A user's models stand in for the chip's own blocks."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, ROOT

PLUGINS = BUILD / "tests/plugins"
BLOCKS = ["sm", "register_file", "shared_memory", "texture_cache", "crossbar", "partition", "dram"]
WORKLOADS = {"bfs": 300, "histogram": 4096, "reduce": 4096, "sgemm": 32, "stencil": 32}
WORDS = np.arange(512, dtype=np.uint32)


@pytest.fixture
def mixed(heddle, tmp_path):
    """Runs mixed.ptx, checks its output if it ends well, and returns its cycles or its error."""

    def run(*options, link="", habit="", atomics=True, status=0):
        np.save(tmp_path / "in.npy", WORDS)
        total = "out:total.npy:u32[1]" if atomics else "u64:0"
        plugin = ["--plugin", PLUGINS / "odd_memory.so"] if link else []
        done = heddle(
            *("run", Path(__file__).with_name("mixed.ptx"), "--grid", 8, "--block", 64),
            *("--arg", "inout:in.npy:out.npy", "--arg", total, "--stats", "stats.json"),
            *("--mode", "cycle", *plugin, *options),
            env={"LINK": link, "HABIT": habit},
            status=status,
            timeout=60,
        )
        if status != 0:
            return done.stderr
        assert np.array_equal(np.load(tmp_path / "out.npy"), WORDS | 0xAB000000)
        assert not atomics or np.load(tmp_path / "total.npy")[0] == WORDS.sum()
        return json.loads((tmp_path / "stats.json").read_text())["kernels"][0]["cycles"]

    return run


@pytest.fixture(scope="module")
def programs(nvcc, tmp_path_factory):
    """Whole programs that check themselves, each with the words that run it and what it prints."""
    folder = tmp_path_factory.mktemp("programs")
    textures = ROOT / "testbench/tests/cuda/programs/textures.cu"
    sources = [ROOT / f"testbench/bench/workloads/{name}.cu" for name in WORKLOADS] + [textures]
    for source in sources:
        command = [nvcc, "-arch=compute_75", "--cudart", "shared", source]
        subprocess.run([*command, "-o", folder / source.stem], check=True)
    runs = [([folder / name, size], "PASS") for name, size in WORKLOADS.items()]
    recorded = textures.with_suffix(".expected").read_text()
    images = recorded.split("== images_match\n")[1].split("==")[0]
    return [*runs, ([folder / "textures", "images_match"], images)]


@pytest.mark.parametrize("block", BLOCKS)
def test_whole_programs_run_with_a_block_replaced(heddle, programs, block):
    for words, expected in programs:
        done = heddle("run", "--mode", "cycle", "--plugin", PLUGINS / f"{block}.so", "--", *words)
        assert expected in done.stdout


@pytest.mark.parametrize("block", BLOCKS)
def test_a_replaced_block_does_the_work(heddle, mixed, block):
    """Its model has other timing, wherever the kernel uses it."""
    cycles = mixed("--chip", "gt200", "--plugin", PLUGINS / f"{block}.so")
    unused = block in ("shared_memory", "texture_cache", "register_file")
    assert (cycles == mixed("--chip", "gt200")) == unused


@pytest.mark.parametrize("chip", ["gt200", "gf100"])
@pytest.mark.parametrize("habit", ["waits", "reorders", "no_enables", "no_debug", "direct"])
def test_any_kind_of_memory_serves_as_dram(mixed, chip, habit):
    mixed("--chip", chip, link="to_dram", habit=habit)


@pytest.mark.parametrize("habit", ["plain", "no_debug", "direct"])
def test_fast_mode_reaches_a_users_dram(mixed, habit):
    mixed("--mode", "fast", link="to_dram", habit=habit)


def test_the_delay_of_a_users_dram_counts(mixed):
    quick, slow = (mixed(link="to_dram", habit=each, atomics=False) for each in ("plain", "slow"))
    assert slow > 5 * quick


@pytest.mark.parametrize("habit", ["plain", "no_enables"])
def test_a_plain_memory_serves_as_a_partition_until_the_first_atomic(mixed, habit):
    mixed(link="to_partition", habit=habit, atomics=False)
    error = mixed(link="to_partition", habit=habit, status=4)
    assert re.search(r"crossbar\.to_partition\d did not carry out an atomic", error)


@pytest.mark.parametrize("link", ["to_dram", "to_partition"])
@pytest.mark.parametrize(
    ("habit", "cause"),
    [
        ("throws", "out of order"),
        ("throws_in_debug", "threw: out of order"),
        ("silent", "never answered"),
        ("error", "TLM_ADDRESS_ERROR_RESPONSE"),
        ("no_status", "TLM_INCOMPLETE_RESPONSE"),
        ("bad_phase", "answered BEGIN_REQ with END_RESP"),
    ],
)
def test_a_broken_model_is_named_by_its_socket(mixed, link, habit, cause):
    error = mixed(link=link, habit=habit, status=4)
    assert re.search(rf"gpu\.memory\.\w+\.{link}", error)
    assert cause in error


@pytest.mark.parametrize("chip", ["gt200", "gk104"])
def test_a_monitor_on_every_link_changes_no_cycle(mixed, chip):
    assert mixed("--chip", chip, "--plugin", PLUGINS / "monitor.so") == mixed("--chip", chip)


def test_verify_and_replay_take_plugins(heddle, mixed):
    done = heddle("verify", "--seeds", 1, "--plugin", PLUGINS / "dram.so")
    assert "passed" in done.stdout
    mixed("--record", "run.tape")
    done = heddle("replay", "run.tape", "--plugin", PLUGINS / "monitor.so")
    assert re.search(r"monitor: [1-9]\d+ transactions", done.stderr)


def test_a_file_that_is_no_plugin_is_refused(mixed, tmp_path):
    assert "cannot load the plugin missing.so" in mixed("--plugin", "missing.so", status=2)
    library = BUILD / "lib/heddle/rtl/libheddle_verilated.so"
    assert "exports no heddle_bind" in mixed("--plugin", library, status=2)
