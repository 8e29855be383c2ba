"""Random integer programs, rich in what the passes rewrite, give what Python works out for them."""

import random

import pytest
from kernel_bench import LANES, WORD, module

REGISTERS = 16
TABLE = [(0x9E3779B9 * (i + 1) & WORD) >> i % 4 * 8 for i in range(64)]
EDGES = [0, 1, 3, 7, 8, 255, 0xFFFF, 0x10001, 0x7FFFFF, 0x800000, 0xFFFFFF, 1 << 31, WORD - 4, WORD]
SPECIALS = {"%t": None, "%ntid.x": LANES, "%ctaid.x": 0, "%nctaid.x": 1}


def signed(word, bits=32):
    return (word & (1 << bits) - 1 ^ 1 << bits - 1) - (1 << bits - 1)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# Each sets {d} from the values {a}, {b} and {c}, and the counts {m} and {n}. %x and %y are scratch.
OPERATIONS = {
    "mov.b32 {d}, {a};": lambda a, **_: a,
    "add.u32 {d}, {a}, {b};": lambda a, b, **_: a + b,
    "sub.u32 {d}, {a}, {b};": lambda a, b, **_: a - b,
    "and.b32 {d}, {a}, {b};": lambda a, b, **_: a & b,
    "xor.b32 {d}, {a}, {b};": lambda a, b, **_: a ^ b,
    "min.u32 {d}, {a}, {b};": lambda a, b, **_: min(a, b),
    "min.s32 {d}, {a}, {b};": lambda a, b, **_: min(signed(a), signed(b)),
    "shr.s32 {d}, {a}, {m};": lambda a, m, **_: signed(a) >> m,
    "shl.b32 %x, {a}, {m}; add.u32 {d}, %x, {b};": lambda a, b, m, **_: (a << m) + b,
    "shl.b32 %x, {a}, {m}; or.b32 {d}, %x, {b};": lambda a, b, m, **_: a << m | b,
    "shl.b32 %x, {a}, {m}; shr.u32 {d}, %x, {n};": lambda a, m, n, **_: (a << m & WORD) >> n,
    "shl.b32 %x, {a}, {m}; shr.s32 {d}, %x, {n};": lambda a, m, n, **_: signed(a << m) >> n,
    "shr.u32 %x, {a}, {m}; and.b32 {d}, %x, (1 << {n}) - 1;": lambda a, m, n, **_: (a >> m) % 2**n,
    "shr.s32 %x, {a}, {m}; and.b32 {d}, %x, (1 << {n}) - 1;": (
        lambda a, m, n, **_: (signed(a) >> m) % 2**n
    ),
    "cvt.s32.s16 {d}, {a};": lambda a, **_: signed(a, 16),
    "mul.lo.u32 {d}, {a}, {b};": lambda a, b, **_: a * b,
    "mad.lo.s32 {d}, {a}, {b}, {c};": lambda a, b, c, **_: a * b + c,
    "mad.hi.u32 {d}, {a}, {b}, {c};": lambda a, b, c, **_: (a * b >> 32) + c,
    "mad.hi.s32 {d}, {a}, {b}, {c};": lambda a, b, c, **_: (signed(a) * signed(b) >> 32) + c,
    "shr.s32 %x, {a}, {m}; shr.s32 %y, {b}, {n}; mul.lo.s32 {d}, %x, %y;": (
        lambda a, b, m, n, **_: (signed(a) >> m) * (signed(b) >> n)
    ),
    "shl.b32 %x, {a}, 8; shr.s32 %x, %x, 8; and.b32 %y, {b}, (1 << {n}) - 1;"
    " mul.lo.s32 {d}, %x, %y;": lambda a, b, n, **_: signed(a, 24) * (b % 2**n),
    "or.b32 %x, {b}, 1; rem.u32 {d}, {a}, %x;": lambda a, b, **_: a % (b | 1),
    "div.u32 {d}, {a}, {m} + 1;": lambda a, m, **_: a // (m + 1),
    "div.s32 {d}, {a}, {m} + 1;": lambda a, m, **_: quotient(signed(a), m + 1),
}
LOAD = (
    "and.b32 %x, {a}, 63; mov.u64 %d1, table; mad.wide.u32 %d1, %x, 4, %d1;"
    " ld.global.u32 {d}, [%d1];"
)
OPERATIONS[LOAD] = lambda a, **_: TABLE[a & 63]


def value(rng):
    if rng.random() < 0.7:
        return f"%r{rng.randrange(REGISTERS)}"
    return rng.choice([rng.choice(EDGES), rng.getrandbits(32), f"%s{rng.randrange(len(SPECIALS))}"])


def statements(rng, depth, most):
    body = []
    for _ in range(rng.randint(1, most)):
        kind = rng.choices(["set", "if", "loop"], [6, 2 * (depth > 0), depth > 0])[0]
        label = f"L{rng.getrandbits(48)}"
        if kind == "if":
            arms = [statements(rng, depth - 1, 2) if rng.random() < 0.7 else [] for _ in "ab"]
            body.append((kind, label, value(rng), *arms))
        elif kind == "loop":
            body.append((kind, label, depth, statements(rng, depth - 1, 6)))
        else:
            operands = {name: value(rng) for name in "abc"}
            operands |= {
                name: rng.choice([7, 8, 9, 16, 23, 24, rng.randrange(32)]) for name in "mn"
            }
            text = LOAD if rng.random() < 0.2 else rng.choice(list(OPERATIONS))
            body.append((kind, text, f"%r{rng.randrange(REGISTERS)}", operands))
    return body


def to_ptx(body):
    for kind, name, *parts in body:
        if kind == "set":
            yield name.format(d=parts[0], **parts[1])
        elif kind == "if":
            yield f"and.b32 %x, {parts[0]}, 2; setp.eq.u32 %p0, %x, 0; @%p0 bra {name}_else;"
            yield from to_ptx(parts[1])
            yield f"bra {name}; {name}_else:"
            yield from to_ptx(parts[2])
            yield f"{name}:"
        else:
            turns = f"%turns{parts[0]}"
            yield f"and.b32 {turns}, %t, 3; {name}:"
            yield from to_ptx(parts[1])
            yield f"sub.s32 {turns}, {turns}, 1; setp.ge.s32 %p0, {turns}, 0; @%p0 bra {name};"


def interpret(body, thread, state):
    for kind, name, *parts in body:
        if kind == "set":
            operands = {key: state.get(each, each) for key, each in parts[1].items()}
            state[parts[0]] = OPERATIONS[name](**operands) & WORD
        elif kind == "if":
            interpret(parts[1 if state.get(parts[0], parts[0]) & 2 else 2], thread, state)
        else:
            for _ in range(thread % 4 + 1):
                interpret(parts[1], thread, state)


def program(seed):
    """Its PTX, and each thread's registers at the end."""
    rng = random.Random(seed)
    start = [
        ("set", LOAD if i % 2 else "mov.b32 {d}, {a};", f"%r{i}", {"a": "%s0"})
        for i in range(REGISTERS)
    ]
    body = start + statements(rng, 0, 20) + statements(rng, 3, 30)
    lines = [".reg .b32 %x, %y, %s<4>, %turns<4>;"]
    lines += [f"mov.u32 %s{i}, {name};" for i, name in enumerate(SPECIALS)]
    lines += to_ptx(body)
    lines += [f"st.global.u32 [%out+{4 * i}], %r{i};" for i in range(REGISTERS)]
    results = []
    for thread in range(LANES):
        state = {f"%s{i}": word for i, word in enumerate(SPECIALS.values())} | {"%s0": thread}
        interpret(body, thread, state)
        results.append(tuple(state[f"%r{i}"] for i in range(REGISTERS)))
    table = f".global .u32 table[] = {{{', '.join(map(str, TABLE))}}};"
    return module("\n".join(lines), table, registers=REGISTERS), results


@pytest.mark.parametrize("seed", range(25))
def test_results_are_those_of_the_source(bench, seed):
    text, expected = program(seed)
    for options in [("--chip", "g80"), ("--chip", "gf100"), ("--max-registers", 10)]:
        assert bench.run(text, *options, words=REGISTERS) == expected, options
