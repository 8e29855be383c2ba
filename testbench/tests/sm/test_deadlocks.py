"""Locks among the lanes of a warp are reported, and loops that end are not."""

import pytest
from kernel_bench import module

WORDS = ".{space} .align 4 .u32 word, next;"

# Each sets %p1 unless the lane has the lock.
SWAP = "atom.{space}.cas.b32 %r1, [word], 0, 1;\nsetp.ne.u32 %p1, %r1, 0;"
TICKET = "ld.volatile.{space}.u32 %r1, [word];\nsetp.ne.u32 %p1, %r1, %t;"
SEMAPHORE = """atom.{space}.add.u32 %r1, [word], 1;
setp.ne.u32 %p1, %r1, 0;
@%p1 red.{space}.add.u32 [word], -1;"""

PAUSE = """mov.u32 %r3, %clock;
PAUSE: mov.u32 %r4, %clock;
sub.u32 %r4, %r4, %r3;
setp.lt.u32 %p2, %r4, {cycles};
@%p2 bra PAUSE;"""
COUNT = "add.u32 %r2, %r2, 1;"
RANDOM_PAUSE = "mad.lo.u32 %r2, %r2, 1664525, 1013904223;\nshr.u32 %r5, %r2, 21;\n" + PAUSE.format(
    cycles="%r5"
)


def lock(attempt, between="", space="global", rounds=1):
    """Each thread takes the lock so many times, and does `between` after each attempt."""
    body = f"""mov.u32 %r2, 0;
mov.u32 %r6, 0;
AGAIN: membar.gl;
TRY: {attempt.format(space=space)}
{between}
@%p1 bra TRY;
st.global.u32 [%out], %r2;
red.{space}.add.u32 [word], {1 if attempt == TICKET else -1};
add.u32 %r6, %r6, 1;
setp.lt.u32 %p3, %r6, {rounds};
@%p3 bra AGAIN;"""
    return module(body, WORDS.format(space=space))


LOCKS = {
    "counted retries": lock(SWAP, COUNT),
    "counted retries in an outer loop": lock(SWAP, COUNT, rounds=3),
    "ticket": lock(TICKET, COUNT + "nanosleep.u32 %r2;"),
    "semaphore": lock(SEMAPHORE),
    "shared with a pause": lock(SWAP, PAUSE.format(cycles=300), "shared"),
    "pause before the attempt": lock(PAUSE.format(cycles=300) + SWAP),
    "random pause": lock(SWAP, RANDOM_PAUSE),
}


@pytest.mark.parametrize("name", LOCKS)
def test_a_lock_among_lanes_is_a_deadlock(bench, name):
    assert "deadlock" in bench.launch(LOCKS[name], threads=2, status=3, timeout=120).stderr


def test_a_lock_that_pauses_is_a_deadlock_with_timing_too(bench):
    done = bench.launch(LOCKS["random pause"], threads=2, mode="cycle", status=3, timeout=120)
    assert "deadlock" in done.stderr


# Nobody sets the word. Each of these ends the wait long after a deadlock would be reported.
LIMITS = {
    "count": COUNT + "setp.lt.and.u32 %p1, %r2, 6000000, %p1;",
    "time-out": "mov.u32 %r2, %clock;\nsetp.lt.and.u32 %p1, %r2, 40000000, %p1;",
    "count in memory": """atom.global.add.u32 %r1, [next], 1;
        setp.lt.and.u32 %p1, %r1, 6000000, %p1;""",
    "count that only steers": """add.u32 %r2, %r2, 1;
        setp.lt.u32 %p2, %r2, 6000000;
        @%p2 bra KEEP;
        st.volatile.global.u32 [word], 1;
        KEEP:""",
    "few long pauses": COUNT
    + "setp.lt.and.u32 %p1, %r2, 2, %p1;\n"
    + "mul.lo.u32 %r5, %r2, 12000000;\n"
    + PAUSE.format(cycles="%r5"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_wait_with_a_limit_is_no_deadlock(bench, name):
    body = f"""mov.u32 %r2, 0;
WAIT: ld.volatile.global.u32 %r1, [word];
setp.eq.u32 %p1, %r1, 0;
{LIMITS[name]}
@%p1 bra WAIT;
st.global.u32 [%out], 7;"""
    assert bench.run(module(body, WORDS.format(space="global")), threads=1) == [7]
