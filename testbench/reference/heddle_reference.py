"""What Heddle's arithmetic instructions compute, and hard cases for them.

>>> hex(lane("fadd.rz r0, r1, r2", a=0x3F800000, b=0x40000000).d)
'0x40400000'

An instruction is a line of assembly or its 64-bit word. Operands and results are bit patterns.
What cannot be computed raises ValueError.
"""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_uint, c_ulonglong
from pathlib import Path
from typing import NamedTuple

LANES = 32
_HAS_D, _HAS_PD = 1, 4

_library = ctypes.CDLL(str(Path(__file__).with_name("libheddle_reference.so")))
_library.heddle_alu_error.restype = c_char_p
_library.heddle_alu_disassemble.restype = c_char_p


class Result(NamedTuple):
    """Each is None if the instruction has no such result."""

    d: int | None
    pd: bool | None


class Case(NamedTuple):
    """The arguments of `lane`."""

    instruction: int
    a: int
    b: int
    c: int
    ps: bool


def _checked(status: int) -> int:
    if status < 0:
        raise ValueError(_library.heddle_alu_error().decode(errors="replace"))
    return status


def _unsigned(value: int, bits: int = 64) -> int:
    if not 0 <= value < 1 << bits:
        raise ValueError(f"{value} is no pattern of {bits} bits")
    return value


def _word(instruction: int | str) -> c_ulonglong:
    return c_ulonglong(
        assemble(instruction) if isinstance(instruction, str) else _unsigned(instruction)
    )


def _result(has: int, d: int, pd: int) -> Result:
    return Result(d if has & _HAS_D else None, bool(pd) if has & _HAS_PD else None)


def assemble(text: str) -> int:
    word = c_ulonglong()
    _checked(_library.heddle_alu_assemble(text.encode(), byref(word)))
    return word.value


def disassemble(instruction: int) -> str:
    return str(_library.heddle_alu_disassemble(_word(instruction)).decode())


def lane(instruction: int | str, a: int = 0, b: int = 0, c: int = 0, ps: bool = True) -> Result:
    """One lane of any instruction but vote and shfl. `ps` is the register, before any negation."""
    d, pd = c_ulonglong(), c_uint()
    operands = [c_ulonglong(_unsigned(value)) for value in (a, b, c)]
    has = _library.heddle_alu_lane(_word(instruction), *operands, bool(ps), byref(d), byref(pd))
    return _result(_checked(has), d.value, pd.value)


def warp(
    instruction: int | str,
    a: Sequence[int] = (0,) * LANES,
    b: Sequence[int] = (0,) * LANES,
    c: Sequence[int] = (0,) * LANES,
    ps: int = 2**LANES - 1,
    active: int = 2**LANES - 1,
) -> list[Result | None]:
    """All lanes of any instruction, with None for the inactive. The masks have a bit a lane."""
    if any(len(operand) != LANES for operand in (a, b, c)):
        raise ValueError(f"an operand has a value for each of {LANES} lanes")
    values = c_ulonglong * LANES
    operands = [values(*map(_unsigned, operand)) for operand in (a, b, c)]
    active_mask, ps_mask = (c_uint(_unsigned(mask, LANES)) for mask in (active, ps))
    d, pd = values(), c_uint()
    has = _checked(
        _library.heddle_alu_warp(_word(instruction), active_mask, *operands, ps_mask, d, byref(pd))
    )
    return [
        _result(has, d[n], pd.value >> n & 1) if active >> n & 1 else None for n in range(LANES)
    ]


def draw(block: str, seed: int) -> Case:
    """A random instruction of "slice", "sfu", "fp64" or "cross_lane", with hard operands."""
    word, a, b, c, ps = c_ulonglong(), c_ulonglong(), c_ulonglong(), c_ulonglong(), c_uint()
    outputs = map(byref, (word, a, b, c, ps))
    _checked(_library.heddle_alu_draw(block.encode(), c_ulonglong(_unsigned(seed)), *outputs))
    return Case(word.value, a.value, b.value, c.value, bool(ps.value))
