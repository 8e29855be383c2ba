"""`heddle verify alu` and the comparison with MPFR."""

import re
import subprocess

import pytest
from conftest import BUILD

ONE_PLUS_TINY = "3F800000 33800001 {} 01\n"


def vectors(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return ["verify", "alu", "--vectors", name]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f32_add.txt", ONE_PLUS_TINY.format("3F800001")),
        ("f32_add-rminMag.txt", ONE_PLUS_TINY.format("3F800000")),
        ("f32_sub_rm.tv", "3F800000 3F800000 80000000 00\n"),
        ("f32_mul", "7F800000 00000000 FFC00000 10\n"),
        ("three-operands", "3F800C00 3F800800 BF800000 3A200600 00\n"),
        ("f64_lt_quiet", "BFF0000000000000 0000000000000000 1 00\n"),
        ("f64_to_f16_max", "3FF0000000000001 3C01 01\n"),
        ("ui64_to_f32_min", "FFFFFFFFFFFFFFFF 5F7FFFFF 01\n"),
        ("f32_to_i64", "BFC00000 FFFFFFFFFFFFFFFE 01\n"),
    ],
)
def test_a_file_of_vectors_names_its_function_and_rounding(heddle, tmp_path, name, text):
    assert "70 passed, 0 failed" in heddle(*vectors(tmp_path, name, text * 70)).stdout


def test_options_override_the_name_of_the_file(heddle, tmp_path):
    command = vectors(tmp_path, "f64_mul_max", ONE_PLUS_TINY.format("3F800000"))
    assert "1 passed" in heddle(*command, "--function", "f32_add", "--rounding", "min").stdout


def test_vectors_saved_by_an_editor_read_like_clean_ones(heddle, tmp_path):
    text = "\ufeff3f800000\t33800001  3f800001 01\r\n\r\n3F800000 00000000 3F800000 00"
    assert "2 passed" in heddle(*vectors(tmp_path, "f32_add", text)).stdout


def test_a_wrong_vector_is_named_with_both_values(heddle, tmp_path):
    text = ONE_PLUS_TINY.format("3F800001") * 40 + ONE_PLUS_TINY.format("3F800002")
    done = heddle(*vectors(tmp_path, "f32_add", text), status=4)
    assert "f32_add:41: the RTL gives 3F800001, not 3F800002" in done.stderr


def test_invalid_conversions_to_integers_are_counted_as_skipped(heddle, tmp_path):
    text = "7FC00000 80000000 10\n40200000 00000002 01\n"
    assert "1 passed, 0 failed, 1 skipped" in heddle(*vectors(tmp_path, "f32_to_i32", text)).stdout


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("f32_add", "\n3F800000 3F800000 00\n", "f32_add:2: 3 fields"),
        ("f32_add", "3F800000 3F80000G 40000000 00\n", "f32_add:1: field 2"),
        ("f64_add", ONE_PLUS_TINY.format("3F800001"), "f64_add:1: field 1 is not 16 hex"),
        ("f32_add", "", "no vector"),
        ("f32_div", ONE_PLUS_TINY.format("3F800001"), "names no function"),
        ("f32_add-rodd", ONE_PLUS_TINY.format("3F800001"), "names no rounding"),
    ],
)
def test_vectors_that_cannot_be_run_are_refused(heddle, tmp_path, name, text, cause):
    assert cause in heddle(*vectors(tmp_path, name, text), status=2).stderr


def test_a_sweep_covers_each_sfu_instruction(heddle):
    lines = heddle("verify", "alu", "--sweep", "all", "--stride", 65521).stdout.splitlines()
    assert "mufu.rsqrt.ftz: 65552 operands agree with the twin" in lines
    assert len(lines) == 18


def test_the_rtl_agrees_with_mpfr_in_every_rounding_mode():
    output = subprocess.check_output([BUILD / "bin" / "alu_mpfr", "32000"], text=True)
    assert output.count("32000 agree") == 24


def test_a_waveform_needs_one_block_and_the_random_bench(heddle):
    assert "give --block" in heddle("verify", "alu", "--wave", "w.fst", status=2).stderr
    done = heddle("verify", "alu", "--sfu-error", "--wave", "w.fst", status=2)
    assert "only the random bench" in done.stderr


def test_a_bench_that_passes_records_its_last_cycles(heddle, tmp_path):
    done = heddle("verify", "alu", "--block", "fp64", "--warps", 100, "--wave", "w.vcd")
    first, last = map(int, re.search(r"recorded cycles (\d+)\.\.(\d+)", done.stderr).groups())
    assert last - first == 1000
    assert "trailing_q" in (tmp_path / "w.vcd").read_text()
