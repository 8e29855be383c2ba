"""Any graph of jumps, irreducible or not, gives each lane the results of its own path."""

import random

import pytest
from kernel_bench import LANES, WORD, module

JUMPS = 40  # That a lane may take, so that it ends.
MULTIPLIER = 1664525


def program(seed):
    """For each block: where it may jump, where it goes otherwise, and whether it votes."""
    rng = random.Random(seed)
    count = rng.choice([8, 20, 60])
    return [
        (
            rng.randrange(count),
            rng.randint(index + 1, count) if rng.random() < 0.1 else index + 1,
            seed % 2 and rng.random() < 0.2,
        )
        for index in range(count)
    ]


def to_ptx(blocks):
    yield f"mov.u32 %r0, %t; mov.u32 %r1, {JUMPS};"
    for index, (target, onward, votes) in enumerate(blocks):
        yield f"L{index}: mad.lo.u32 %r0, %r0, {MULTIPLIER}, {0x9E3779B9 + index};"
        if votes:
            yield "activemask.b32 %r2; shr.u32 %r2, %r2, %t; and.b32 %r2, %r2, 1;"
            yield "add.u32 %r0, %r0, %r2;"
        yield "setp.lt.s32 %p0, %r0, 0; setp.ne.and.u32 %p0, %r1, 0, %p0; selp.u32 %r2, 1, 0, %p0;"
        yield f"sub.u32 %r1, %r1, %r2; @%p0 bra L{target}; bra L{onward};"
    yield f"L{len(blocks)}: st.global.u32 [%out], %r0;"


def interpret(blocks, value):
    index, jumps = 0, JUMPS
    while index < len(blocks):
        target, onward, votes = blocks[index]
        value = (value * MULTIPLIER + 0x9E3779B9 + index + votes) & WORD
        takes = value >> 31 and jumps > 0
        index, jumps = (target if takes else onward), jumps - takes
    return value


# In these a search for the blocks' order can come into a loop from the side.
TANGLED = [81, 163, 214, 228]


@pytest.mark.parametrize("seed", [*range(20), *TANGLED])
def test_each_lane_follows_its_own_jumps(bench, seed):
    blocks = program(seed)
    expected = [interpret(blocks, thread) for thread in range(LANES)]
    assert bench.run(module("\n".join(to_ptx(blocks)))) == expected
