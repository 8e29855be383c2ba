"""Instructions give what an NVIDIA H200 gave. silicon/README.md describes the recordings."""

import csv
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

RECORDINGS = Path(__file__).with_name("silicon")
INFINITIES = {"f16": 0x7C00, "f32": 0x7F80_0000, "f64": 0x7FF0 << 48}


@dataclass(frozen=True)
class Table:
    names: tuple[str, ...]
    types: tuple[str, ...]
    rows: np.ndarray


@dataclass(frozen=True)
class Case:
    name: str
    needs: float
    block: int
    instruction: str
    ptx: str
    operands: Table
    results: Table
    bounds: Table | None


def read_cases(stem):
    data = stem.with_suffix(".bin").read_bytes()
    header, *sections = stem.with_suffix(".ptx").read_text().split("\n// case ")
    kernels = dict(section.split("\n", 1) for section in sections)

    def table(columns, offset, count):
        names, types = zip(*(column.split(":") for column in columns), strict=True)
        cell = "<u8" if any(name.endswith("64") for name in types) else "<u4"
        cells = np.frombuffer(data, cell, int(count) * len(names), int(offset))
        return Table(names, types, cells.reshape(-1, len(names)))

    for row in csv.DictReader(stem.with_suffix(".tsv").read_text().splitlines(), delimiter="\t"):
        results = row["results"].split()
        bounded = row["bounds_at"] != "-"
        yield Case(
            row["name"],
            float(row["needs"]),
            int(row["block"]),
            row["instruction"],
            f"{header}\n{kernels[row['name']]}",
            table(row["operands"].split(), row["operands_at"], row["rows"]),
            table(results, row["results_at"], row["rows"]),
            table(results[:1] * 2, row["bounds_at"], row["rows"]) if bounded else None,
        )


def literal(type_name, bits):
    return {"f32": f"0f{bits:08x}", "f64": f"0d{bits:016x}"}.get(type_name, hex(bits))


def with_guards_and_immediates(case, step=7):
    """Gives every `step`th row a guarded copy of the instruction with some operands written in."""
    table, lines = case.operands, [".reg .pred %chosen, %others;", "setp.eq.u32 %others, 0, 0;"]
    for count, row in enumerate(range(0, len(table.rows), step)):
        text = case.instruction
        for column, (name, type_name) in enumerate(zip(table.names, table.types, strict=True)):
            if count % 7 + 1 >> column & 1 and type_name != "pred" and "f16" not in text:
                value = literal(type_name, int(table.rows[row, column]))
                text = re.sub(rf"(?<=, )%{name}(?=,|$)", value, text)
        lines += [f"setp.eq.u32 %chosen, %row, {row};", f"@%chosen {text};"]
        lines.append(f"setp.ne.and.u32 %others, %row, {row}, %others;")
    lines.append(f"@%others {case.instruction};")
    return replace(case, ptx=case.ptx.replace(f"{case.instruction};", "\n".join(lines)))


def is_lane_by_lane(case):
    return case.instruction != "-" and not re.match("vote|shfl|match|bar|active", case.instruction)


def magnitude(type_name, bits):
    return bits & bits.dtype.type(2 ** (int(type_name[1:]) - 1) - 1)


def wrong_rows(case, got):
    expected, types = case.results.rows, case.results.types
    right = got == expected
    for column, type_name in enumerate(types):
        if type_name in INFINITIES:
            both = np.stack([got[:, column], expected[:, column]])
            right[:, column] |= (magnitude(type_name, both) > INFINITIES[type_name]).all(axis=0)
    if case.bounds:
        floats = f"<f{got.itemsize}"
        (low, high), value = case.bounds.rows.view(floats).T, got.view(floats)[:, 0]
        right[:, 0] |= (low <= value) & (value <= high) & (low != high)
    return np.flatnonzero(~right.all(axis=1))


def check(heddle, folder, case, *options):
    (folder / "case.ptx").write_text(case.ptx)
    case.operands.rows.tofile(folder / "operands")
    expected = case.results.rows
    shape = ["--grid", len(expected) // case.block, "--block", case.block]
    buffers = ["--arg", "in:operands", "--arg", f"out:results:{expected.nbytes}"]
    heddle("run", "case.ptx", *shape, *buffers, *options)
    got = np.fromfile(folder / "results", expected.dtype).reshape(expected.shape)
    wrong = [
        (case.operands.rows[row], expected[row], got[row]) for row in wrong_rows(case, got)[:1]
    ]
    assert not wrong, f"{case.name}: operands, expected and got: {wrong}"


CASES = list(read_cases(RECORDINGS / "sample"))
# These are all lowered to instructions of the first set, so the RTL adds nothing.
NEWER_CASES = list(read_cases(RECORDINGS / "sm90"))


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


@each(CASES)
@pytest.mark.parametrize("mode", ["fast", "rtl"])
def test_results_match_silicon(heddle, tmp_path, case, mode):
    check(heddle, tmp_path, case, "--mode", mode)


@each(NEWER_CASES)
def test_instructions_of_sm_80_to_sm_90_match_silicon(heddle, tmp_path, case):
    check(heddle, tmp_path, case, "--mode", "fast")


@each([case for case in CASES + NEWER_CASES if case.needs <= 1.3])
def test_sequences_for_1x_chips_match_silicon(heddle, tmp_path, case):
    check(heddle, tmp_path, case, "--mode", "fast", "--chip", "gt200")


@each(list(filter(is_lane_by_lane, CASES)))
def test_guarded_forms_with_immediates_match_silicon(heddle, tmp_path, case):
    check(heddle, tmp_path, with_guards_and_immediates(case), "--mode", "fast")


def test_one_wrong_bit_is_noticed():
    case = CASES[0]
    got = case.results.rows.copy()
    got[5, 0] ^= 1
    assert list(wrong_rows(case, got)) == [5]
