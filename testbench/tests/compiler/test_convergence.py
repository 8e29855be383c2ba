"""Lanes that run a statement together in the source must run it together on the chip, or a
`.sync` instruction there would fault."""

import itertools
import random

import pytest
from kernel_bench import LANES, WORD, module

PROBES = 256
MULTIPLIER, INCREMENT = 1664525, 1013904223


def statements(rng, depth, targets):
    """`targets` are the jumps that are allowed here."""
    body = []
    for _ in range(rng.randint(1, 3)):
        kind = rng.choice(["probe", "jump", *(["if", "if", "loop", "call"] if depth else [])])
        label = f"L{rng.getrandbits(48)}"
        if kind == "if":
            body.append(("if", label, *(statements(rng, depth - 1, targets) for _ in "ab")))
        elif kind == "loop":
            inner = [*targets, f"{label}_next", f"{label}_end"]
            body.append(("loop", label, statements(rng, depth - 1, inner)))
        elif kind == "call":  # inlined, with early returns
            body.append(("call", label, statements(rng, depth - 1, ["leave", f"{label}_end"])))
        elif kind == "jump":
            body.append(("jump", rng.choice(targets)))
        body.append(("probe",))
    return body


def to_ptx(body, counters=None):
    counters = counters or itertools.count(4)
    draw = f"mad.lo.u32 %r0, %r0, {MULTIPLIER}, {INCREMENT}; setp.lt.u32 %p0, %r0, "
    for kind, *parts in body:
        if kind == "probe":
            yield "activemask.b32 %r1; st.global.u32 [%out], %r1; add.u64 %out, %out, 4;"
        elif kind == "jump":
            yield f"{draw}{1 << 29}; @%p0 bra {parts[0]};"
        elif kind == "if":
            yield f"{draw}{1 << 31}; @!%p0 bra {parts[0]}_else;"
            yield from to_ptx(parts[1], counters)
            yield f"bra {parts[0]}_end; {parts[0]}_else:"
            yield from to_ptx(parts[2], counters)
        elif kind == "loop":
            counter = f"%r{next(counters)}"
            yield f"and.b32 {counter}, %t, 1; {parts[0]}:"
            yield from to_ptx(parts[1], counters)
            yield f"{parts[0]}_next: sub.s32 {counter}, {counter}, 1;"
            yield f"setp.ge.s32 %p0, {counter}, 0; @%p0 bra {parts[0]};"
        else:
            yield from to_ptx(parts[1], counters)
        if kind in ("if", "loop", "call"):
            yield f"{parts[0]}_end:"


class Warp:
    """Runs statements with every lane that the source lets be there."""

    def __init__(self):
        self.states = [lane * 0x9E3779B9 & WORD for lane in range(LANES)]
        self.masks = [[] for _ in range(LANES)]
        self.waiting = {}

    def draw(self, lanes, bound):
        for lane in lanes:
            self.states[lane] = (self.states[lane] * MULTIPLIER + INCREMENT) & WORD
        return {lane for lane in lanes if self.states[lane] < bound}

    def run(self, body, lanes):
        for kind, *parts in body:
            if kind == "probe":
                for lane in lanes:
                    self.masks[lane].append(sum(1 << each for each in lanes))
            elif kind == "jump":
                leaving = self.draw(lanes, 1 << 29)
                self.waiting.setdefault(parts[0], set()).update(leaving)
                lanes = lanes - leaving
            elif kind == "if":
                taken = self.draw(lanes, 1 << 31)
                lanes = self.run(parts[1], taken) | self.run(parts[2], lanes - taken)
            elif kind == "loop":
                first = self.turn(*parts, lanes)
                again = {lane for lane in first if lane % 2}
                lanes = first - again | self.turn(*parts, again)
            else:
                lanes = self.run(parts[1], lanes)
            if kind in ("loop", "call"):
                lanes |= self.waiting.pop(f"{parts[0]}_end", set())
        return lanes

    def turn(self, label, body, lanes):
        return self.run(body, lanes) | self.waiting.pop(f"{label}_next", set())


def check(bench, text, bodies):
    seen = bench.run(module("mul.lo.u32 %r0, %t, 0x9e3779b9;" + text, registers=400), words=PROBES)
    warp = Warp()
    warp.run([statement for body in bodies for statement in body], set(range(LANES)))
    for masks, actual in zip(warp.masks, seen, strict=True):
        assert len(masks) == sum(mask != 0 for mask in actual)
        assert [mask & found for mask, found in zip(masks, actual, strict=False)] == masks


@pytest.mark.parametrize("seed", range(40))
def test_lanes_meet_again_around_breaks_continues_and_returns(bench, seed):
    body = statements(random.Random(seed), 3, ["leave"])
    check(bench, "\n".join([*to_ptx(body), "leave:"]), [body])


@pytest.mark.parametrize("seed", range(20))
def test_they_also_do_between_barriers_that_had_to_be_merged(bench, seed):
    """The compiler cannot tell that all lanes agree on %r2, and resumes them inside the loop."""
    rng, counters = random.Random(seed), itertools.count(4)
    bodies = [statements(rng, 2, ["leave"]) for _ in range(3)]
    first, second, third = ("\n".join(to_ptx(body, counters)) for body in bodies)
    text = f"""shr.u32 %r2, %t, 5; again: {first}
        setp.eq.u32 %p1, %r2, 0; @%p1 bra skip; bar.sync 0; {second} skip: {third}
        setp.eq.u32 %p1, %r2, 0; @%p1 bar.sync 0;
        add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 3; @%p1 bra again; leave:"""
    check(bench, text, [bodies[0], bodies[2], *bodies, *bodies])
