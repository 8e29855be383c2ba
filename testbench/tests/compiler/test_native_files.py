""".hbin, .hasm and the code cache."""

import random
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT
from kernel_bench import LANES, module

DATA = """.file 1 "odd \\"name\\" // here.cu"
.const .u32 scale = 3;
.global .u32 numbers[2] = {5, 7};
.global .u64 second = numbers + 4;"""
SOURCE = module(
    """.loc 1 12 0
    ld.global.u64 %d1, [second]; ld.global.u32 %r0, [%d1]; ld.const.u32 %r1, [scale];
    mad.lo.u32 %r0, %t, %r1, %r0; xor.b32 %r0, %r0, 0x12345678; st.global.u32 [%out], %r0;""",
    DATA,
)
EXPECTED = [(3 * thread + 7) ^ 0x12345678 for thread in range(LANES)]
BY_HAND = """// Each thread stores its number plus 0x11.
.kernel count
.param u64 out
.param u32 words
.bytes 11000000
\ts2r.tid_x r2
\tlea.shift=2 r0, p0, r2, c[0][0x40], pt
\tiadd.x r1, pt, rz, c[0][0x44], p0
\tbra store, none
\t.word 0xffffffffffffffff  // caf\xe9
store:\tiadd r2, pt, r2, c[1][0], pt
\tst.global.b32.a64 [r0], r2
\texit
"""


@pytest.mark.parametrize("name", ["k.hbin", "k.hasm"])
def test_stored_code_runs_like_its_source(bench, tmp_path, name):
    (tmp_path / "k.hasm").write_text(bench.listing(SOURCE))
    assert bench.run(None, name=name) == EXPECTED


@pytest.mark.parametrize("chip", ["g80", "gk104"])
def test_disassembly_assembles_to_the_same_bytes(heddle, tmp_path, chip):
    (tmp_path / "k.ptx").write_text(SOURCE)
    (tmp_path / "hand.hasm").write_text(BY_HAND)
    for source in ["k.ptx", "hand.hasm", *(ROOT / "testbench/tests/ptx/silicon").glob("*.ptx")]:
        heddle("as", source, "-o", "first.hbin", "--chip", chip)
        (tmp_path / "again.hasm").write_text(heddle("dis", "first.hbin").stdout)
        heddle("as", "again.hasm", "-o", "second.hbin")
        assert (tmp_path / "first.hbin").read_bytes() == (tmp_path / "second.hbin").read_bytes()


def test_a_binary_keeps_source_lines_for_faults(bench):
    bench.listing(module(".loc 1 12 0\ntrap;", '.file 1 "my kernel.cu"'))
    assert "my kernel.cu:12" in bench.launch(None, name="k.hbin", status=3).stderr


@pytest.mark.parametrize("line_end", ["\r\n", "\r"], ids=["crlf", "cr"])
def test_assembly_may_have_any_line_ends_a_bom_and_any_bytes_in_comments(bench, tmp_path, line_end):
    name = "my ü'K.HASM"
    saved = b"\xef\xbb\xbf" + BY_HAND.replace("\n", line_end).encode("latin-1")
    (tmp_path / name).write_bytes(saved)
    assert bench.run(None, name=name) == [thread + 0x11 for thread in range(LANES)]
    (tmp_path / name).write_bytes(saved.replace(b"exit", b"quit"))
    assert f"{name}:13: " in bench.launch(None, name=name, status=2).stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("s2r.tid_x", "s3r", "k.hasm:6: unknown instruction 's3r'"),
        ("bra store", "bra shop", "k.hasm:9: no label is named 'shop'"),
        ("\texit", "store: exit", "k.hasm:13: label store is defined twice"),
        ("[r0], r2", "[r1], r2", "k.hasm:12: "),
        (".bytes 11000000", ".bytes 110", "k.hasm:5: each byte takes two"),
        (
            ".bytes 11000000",
            ".address 0 nothing",
            "k.hasm:2: kernel count has a relocation outside",
        ),
        (".param u32", '.param ""', "k.hasm:4: '' is no type"),
        (".param u32", ".param [4]", "k.hasm:4: '[4]' is no type"),
        (".param u32", ".param b8[", "k.hasm:4: 'b8[' is no type"),
        (".bytes 11000000", ".pointer_bits 48", "k.hasm:5: .pointer_bits must be 32 or 64"),
        ("\texit", "exit\n.global big 0x100000001", "k.hasm:14: variable big is"),
        (".param u32", ".parm u32", "k.hasm:4: unknown directive '.parm'"),
        (".kernel count", ".hasm 2", "k.hasm:2: only .hasm 1 is read"),
    ],
)
def test_broken_assembly_is_refused_with_its_cause(bench, old, new, message):
    assert message in bench.launch(BY_HAND.replace(old, new), name="k.hasm", status=2).stderr


def test_a_binary_of_another_version_is_refused(bench, tmp_path):
    bench.listing(SOURCE)
    image = bytearray((tmp_path / "k.hbin").read_bytes())
    struct.pack_into("<I", image, 48, 2)  # e_flags
    (tmp_path / "k.hbin").write_bytes(image)
    assert "version 2" in bench.launch(None, name="k.hbin", status=2).stderr


def test_a_binary_need_not_align_its_section_headers(bench, tmp_path):
    """Reading them in place would pass here on x86, and fail in a build with the sanitizers."""
    bench.listing(SOURCE)
    image = bytearray((tmp_path / "k.hbin").read_bytes())
    (headers,) = struct.unpack_from("<Q", image, 40)  # e_shoff
    struct.pack_into("<Q", image, 40, headers + 1)
    image.insert(headers, 0)
    (tmp_path / "k.hbin").write_bytes(image)
    assert bench.run(None, name="k.hbin") == EXPECTED


def test_a_binary_that_is_cut_short_is_refused(bench, heddle, tmp_path):
    bench.listing(SOURCE)
    image = (tmp_path / "k.hbin").read_bytes()
    for size in [0, 4, *random.Random(1).sample(range(len(image) - 64), 10)]:
        (tmp_path / "k.hbin").write_bytes(image[:size])
        assert "no usable .hbin" in heddle("dis", "k.hbin", status=2).stderr


def test_code_for_32_bit_addresses_is_refused_on_a_chip_with_64(bench):
    bench.listing(SOURCE, "--chip", "gt200")
    assert bench.run(None, "--chip", "g80", name="k.hbin") == EXPECTED
    assert "32-bit addresses" in bench.launch(None, name="k.hbin", status=2).stderr


class TestCodeCache:
    @pytest.fixture(autouse=True)
    def cache(self, bench, tmp_path):
        self.env = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        self.entries = lambda: [path for path in tmp_path.glob("cache/**/*") if path.is_file()]
        assert bench.run(SOURCE, env=self.env) == EXPECTED
        (self.entry,) = self.entries()

    def test_a_second_run_reads_the_entry_and_does_not_write_it_again(self, bench):
        inode = self.entry.stat().st_ino
        assert bench.run(SOURCE, env=self.env) == EXPECTED
        assert self.entry.stat().st_ino == inode

    def test_source_target_and_options_each_have_their_own_entry(self, bench):
        assert bench.run(SOURCE.replace("0x12345678", "0"), env=self.env) != EXPECTED
        for option in [("--chip", "g80"), ("--max-registers", 12), ("--float", "tesla")]:
            assert bench.run(SOURCE, *option, env=self.env) == EXPECTED
        assert len(self.entries()) == 5

    @pytest.mark.parametrize(
        "damage",
        [
            lambda _: b"",
            lambda old: old[:200],
            lambda old: old.replace(b"\x78\x56\x34\x12", b"oops"),
        ],
    )
    def test_a_damaged_entry_is_rebuilt(self, bench, damage):
        whole = self.entry.read_bytes()
        assert damage(whole) != whole
        self.entry.write_bytes(damage(whole))
        assert bench.run(SOURCE, env=self.env) == EXPECTED
        assert self.entry.read_bytes() == whole

    def test_the_least_recently_used_entries_make_room(self, bench):
        self.entry.unlink()
        for index in range(12):
            with (self.entry.parent / f"old{index}").open("wb") as filler:
                filler.truncate(1 << 20)
        bench.run(SOURCE, env=self.env)
        assert (
            self.entry.exists() and sum(path.stat().st_size for path in self.entries()) <= 8 << 20
        )

    def test_runs_may_fill_it_at_once(self, bench):
        self.entry.unlink()
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda _: bench.launch(None, env=self.env), range(6)))
        assert self.entries() == [self.entry]
        assert bench.run(None, env=self.env) == EXPECTED

    def test_a_folder_that_cannot_be_made_only_costs_time(self, bench):
        assert bench.run(SOURCE, env={"XDG_CACHE_HOME": str(self.entry)}) == EXPECTED
