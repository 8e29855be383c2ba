"""Checks one lane of alu_slice against Heddle's reference, from cocotb.

It offers a hard case on every clock, and refuses results at random.
"""

# cocotb need not be installed where this is linted.
# mypy: ignore-errors
import random

import cocotb
import heddle_reference as reference
from cocotb.triggers import Timer

CASES = 2000
PATIENCE = 1000  # clocks without a result


async def half_clock(dut, level: int) -> None:
    dut.clk_i.value = level
    await Timer(1, "step")


def offer(dut, tag: int, case: reference.Case) -> None:
    dut.in_tag_i.value = tag
    dut.in_instruction_i.value = case.instruction
    dut.in_active_i.value = 1
    dut.in_predicate_i.value = int(case.ps)
    dut.in_a_i.value, dut.in_b_i.value, dut.in_c_i.value = case.a, case.b, case.c


def check(dut, case: reference.Case) -> None:
    right = reference.lane(*case)
    what = f"{reference.disassemble(case.instruction)} of {case.a:#x}, {case.b:#x}, {case.c:#x}"
    assert right.d is None or int(dut.out_result_o.value) == right.d, what
    assert right.pd is None or int(dut.out_predicate_o.value) == right.pd, what


@cocotb.test()
async def a_lane_agrees_with_the_reference(dut) -> None:
    """cocotb seeds `random`, and prints the seed."""
    waiting = {tag: reference.draw("slice", random.getrandbits(64)) for tag in range(CASES)}
    dut.rst_ni.value, dut.in_valid_i.value = 0, 0
    await half_clock(dut, 0)
    await half_clock(dut, 1)
    dut.rst_ni.value = 1

    offered = idle = 0
    while waiting:
        dut.in_valid_i.value = int(offered < CASES)
        dut.out_ready_i.value = int(random.random() < 0.8)
        if offered < CASES:
            offer(dut, offered, waiting[offered])
        await half_clock(dut, 0)
        offered += int(dut.in_valid_i.value) & int(dut.in_ready_o.value)
        idle += 1
        if int(dut.out_valid_o.value) & int(dut.out_ready_i.value):
            check(dut, waiting.pop(int(dut.out_tag_o.value)))
            idle = 0
        assert idle < PATIENCE, "the lane has stopped giving results"
        await half_clock(dut, 1)
