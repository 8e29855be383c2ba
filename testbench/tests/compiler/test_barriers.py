"""A barrier waits for threads, on whichever paths the lanes of a warp come to it."""

import itertools
import random

import pytest
from kernel_bench import LANES, WORD, module

THREADS = 80
MULTIPLIER, INCREMENT = 1664525, 1013904223
STEP = f"mad.lo.u32 %r0, %r0, {MULTIPLIER}, {INCREMENT};"
# Each thread has a cell in each of two rows, and uses the rows in turn. %r1 is the row's offset.
START = """.shared .u32 cells[256]; mul.lo.u32 %r0, %t, 0x9e3779b9; mov.u32 %r1, 0;
    mov.u32 %r2, cells; mad.lo.u32 %r2, %t, 4, %r2;
    st.shared.u32 [%r2], 0; st.shared.u32 [%r2+512], 0;"""
PUBLISH = "add.u32 %r3, %r2, %r1; st.shared.u32 [%r3], %r0;"
COLLECT = """xor.b32 %r3, %r3, 20; ld.shared.u32 %r3, [%r3]; add.u32 %r0, %r0, %r3;
    xor.b32 %r1, %r1, 512;"""
FINISH = PUBLISH + "st.global.u32 [%out], %r0;"
BARRIERS = {
    False: "barrier.sync 0;",
    True: "setp.lt.s32 %p0, %r0, 0; barrier.red.popc.u32 %r4, 0, %p0; add.u32 %r0, %r0, %r4;",
}


def random_program(rng, is_structured):
    """A list of statements. A jump has a label, a chance in 256, and maybe a counter."""
    labels, program = itertools.count(), []

    def block(depth, targets):
        for _ in range(rng.randint(1, 3)):
            kind = rng.choice(["barrier", "barrier", "jump", *(["if", "loop"] * 2 * bool(depth))])
            first, second = next(labels), next(labels)
            if kind == "barrier":
                program.append(("barrier",))
            elif kind == "jump":
                program.append(("jump", rng.choice(targets), 24, None))
            elif kind == "if":
                program.append(("jump", first, 128, None))
                block(depth - 1, targets)
                program.extend([("jump", second, 256, None), ("label", first)])
                block(depth - 1, targets)
            else:
                program.append(("label", first))
                block(depth - 1, [*targets, second])
                program.append(("jump", first, 160, "counted"))
            program.append(("label", second))

    block(3, ["end", "quit"])
    known = [each[1] for each in program if each[0] == "label"]
    for _ in range(0 if is_structured else 3):
        program.insert(rng.randrange(len(program)), ("jump", rng.choice(known), 64, "counted"))
    return [*program, ("label", "end"), ("finish",), ("label", "quit")]


def to_ptx(program, reduces):
    yield START + "mov.u32 %r5, 0;"
    for kind, *parts in program:
        if kind == "barrier":
            yield PUBLISH + BARRIERS[reduces] + COLLECT
        elif kind == "label":
            yield f"L{parts[0]}:"
        elif kind == "finish":
            yield FINISH
        elif parts[1] == 256:
            yield f"bra L{parts[0]};"
        else:
            yield f"{STEP} setp.lt.u32 %p0, %r0, {parts[1] << 24};"
            if parts[2]:
                yield "add.u32 %r5, %r5, 1; setp.lt.and.u32 %p0, %r5, 12, %p0;"
            yield f"@%p0 bra L{parts[0]};"


def interpret(program, reduces):
    places = {each[1]: index for index, each in enumerate(program) if each[0] == "label"}
    rows, results = [[0] * THREADS, [0] * THREADS], [0] * THREADS

    def thread(t):
        state, row, turns, pc = t * 0x9E3779B9 & WORD, 0, 0, 0
        while pc < len(program):
            kind, *parts = program[pc]
            pc += 1
            if kind in ("barrier", "finish"):
                rows[row][t] = state
            if kind == "finish":
                results[t] = state
            elif kind == "barrier":
                count, seen = yield state >> 31
                state, row = (state + count * reduces + seen[row][t ^ 5]) & WORD, 1 - row
            elif kind == "jump":
                if parts[1] != 256:
                    state = (state * MULTIPLIER + INCREMENT) & WORD
                turns += bool(parts[2])
                if state < parts[1] << 24 and (not parts[2] or turns < 12):
                    pc = places[parts[0]]

    running, news = [thread(t) for t in range(THREADS)], None
    while running:
        votes = {}
        for each in running:
            try:
                votes[each] = each.send(news)
            except StopIteration:
                continue
        running, news = list(votes), (sum(votes.values()), [list(row) for row in rows])
    return results


@pytest.mark.parametrize("seed", range(48))
def test_random_programs_match_threads_that_each_wait_alone(bench, seed):
    chip, mode = [("gk104", "fast"), ("g80", "fast"), ("gf100", "cycle"), ("gk104", "rtl")][
        seed % 4
    ]
    reduces = chip != "g80" and seed % 3 == 0
    program = random_program(random.Random(seed), is_structured=seed < 32)
    text = module("\n".join(to_ptx(program, reduces)))
    got = bench.run(text, "--chip", chip, threads=THREADS, mode=mode)
    assert got == interpret(program, reduces)


ODD = "and.b32 %r0, %t, 1; setp.ne.u32 %p0, %r0, 0;"


def both_sides(odd, even, after=""):
    return f"{ODD} @%p0 bra odd; {even} bra after; odd: {odd} after: {after}"


def test_lanes_meet_again_after_a_barrier_on_each_side(bench):
    after = "shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1; st.global.u32 [%out], %r1;"
    body = both_sides("bar.sync 0; mov.u32 %r1, 7;", "bar.sync 0; mov.u32 %r1, %t;", after)
    assert bench.run(module(body)) == [t - 1 if t % 2 else 7 for t in range(LANES)]


def test_a_large_function_with_a_barrier_may_be_called_from_both_sides(bench):
    function = f""".shared .u32 cell;
        .func (.reg .b32 %r0) meet() {{ bar.sync 0; ld.shared.u32 %r0, [cell]; {STEP * 1000} }}"""
    call = "call (%r1), meet, ();"
    for sides in itertools.permutations([call, "st.shared.u32 [cell], 1;" + call]):
        got = bench.run(module(both_sides(*sides, "st.global.u32 [%out], %r1;"), function))
        assert len(set(got)) == 1


RECURSIVE = """.func meet(.reg .b32 n) { .reg .pred %p; bar.sync 0;
    setp.eq.u32 %p, n, 0; @%p ret; sub.u32 n, n, 1; call meet, (n); }"""


@pytest.mark.parametrize("chip", ["g80", "gk104"])
@pytest.mark.parametrize(
    "sides", [("bar.sync 1;", "bar.sync 2;"), ("call meet, (1);", "call meet, (1);")]
)
def test_what_cannot_be_merged_faults_by_name(bench, sides, chip):
    message = bench.launch(module(both_sides(*sides), RECURSIVE), "--chip", chip, status=3).stderr
    assert "bar.sync" in message and "independent thread scheduling" in message


@pytest.mark.parametrize(
    "body",
    [
        ODD + "@%p0 ret; bar.sync 0;",
        ODD + "@%p0 st.global.u32 [%out], 1; bar.sync 0;",
        ODD + "@%p0 trap; bar.sync 0;",
        "ld.param.u32 %r1, [words]; again: bar.sync 0; sub.u32 %r1, %r1, 1;"
        "setp.ne.u32 %p1, %r1, 0; @%p1 bra again;",
        ODD + "again: bar.red.or.pred %p1, 0, %p0; @%p1 bra again;",
        ".shared .u32 go; ld.shared.u32 %r1, [go]; setp.ne.u32 %p1, %r1, 0; @%p1 bar.sync 0;",
    ],
)
def test_a_barrier_that_warps_come_to_whole_stays_one_instruction(bench, body):
    assert "warpsync" not in bench.code(module(body + "st.global.u32 [%out], 2;"))
