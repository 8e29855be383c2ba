"""Very large kernels compile, or are refused by the limit's name."""

import re

import pytest
from kernel_bench import LANES, module

STEP = "mad.lo.u32 %t, %t, %t, 1;"
STORE = "st.global.u32 [%out], %t;"


def each(line, count):
    return "\n".join(line.format(i=i, before=i - 1, back=count - 1 - i) for i in range(count))


def nested_loops(depth):
    ends = each("setp.eq.u32 %p0, %t, {i}; @%p0 bra L{back};", depth)
    return module(each("L{i}: " + STEP, depth) + ends + STORE)


def call_chain(depth, steps):
    """Each function adds `steps`."""
    body = "add.u32 x, x, 1;" * steps
    start = ".func (.reg .b32 y) f{i}(.reg .b32 x) {{"
    functions = each(start + body + "call (y), f{before}, (x); }}", depth)
    functions = functions.replace("call (y), f-1, (x);", "mov.u32 y, x;")
    return module(f"call (%t), f{depth - 1}, (%t);" + STORE, functions)


def many_live(count):
    loads = each("ld.global.u32 %r{i}, [%out+4*{i}];", count)
    uses = each("setp.eq.u32 %p0, %t, {i}; @%p0 add.u32 %t, %t, %r{i};", count)
    return module(loads + uses + STORE, registers=count)


def test_a_long_chain_of_calls_is_not_copied_at_every_level(bench, heddle):
    text = call_chain(990, 10)
    assert bench.run(text) == [thread + 9900 for thread in range(LANES)]
    inlined = heddle("as", "k.ptx", "-o", "k.hbin", "--print-pass", "inline_calls").stdout
    assert inlined.count("\n") < 50 * 9900


def test_thousands_of_divisions_share_their_sequences(bench):
    steps = """add.rn.f32 %f0, %f0, 100.0; div.rn.f32 %f0, %f0, %f1; sqrt.rn.f32 %f0, %f0;
        add.u64 %d1, %d1, 0x123456789; div.u64 %d1, %d1, %d2;"""
    start = "cvt.rn.f32.u32 %f1, %t; add.f32 %f1, %f1, 1.0; mov.f32 %f0, %f1; mov.u64 %d1, 0;"
    start += "cvt.u64.u32 %d2, %t; add.u64 %d2, %d2, 2;"
    end = "st.global.f32 [%out], %f0; st.global.u32 [%out+4], %d1;"
    few, many = (module(start + steps * count + end) for count in (50, 1000))
    assert bench.run(many, words=2) == bench.run(few, words=2)  # Both have long settled.
    assert bench.code(many).count("\ncal ") == 3 * 1000 - 256


def test_loops_may_nest_up_to_the_limit(bench):
    assert bench.code(nested_loops(1000)).count("bra") == 1000


BIG_PARAMETER = ".param .b8 p[32768];"
PAST_A_LIMIT = {
    "nests loops more than 1000 deep": lambda: nested_loops(1002),
    "nests calls more than 1000 deep": lambda: call_chain(1001, 0),
    "more than 30000000 values": lambda: many_live(6000),
    "limit of 500000 statements": lambda: module("ret;" * 500_001),
    "limit of 2000000 operands": lambda: module("mov.b32 %t, {" + "0," * 2_000_000 + "0};"),
    "limit of 2000000 native instructions or values": lambda: module(
        ("{" + BIG_PARAMETER + "st.param.b8 [p], 0;}") * 300
    ),
    "the parameters pass the limit of 32768 bytes": lambda: module(
        BIG_PARAMETER + "any: .callprototype _ (); call %out, (p, p), any;"
    ),
    "a kernel has at most 2097150 instructions": lambda: ".kernel k\n" + "exit\n" * 2**21,
}


@pytest.mark.parametrize("cause", PAST_A_LIMIT)
def test_a_kernel_past_a_limit_is_refused_with_its_line(bench, cause):
    message = bench.launch(PAST_A_LIMIT[cause](), status=2).stderr
    assert re.match(r"heddle: k\.ptx:\d+: ", message)
    assert cause in message


@pytest.mark.parametrize("name", ["k.ptx", "k.hasm", "k.hbin"])
def test_a_file_past_the_limit_is_refused_unread(bench, tmp_path, name):
    with (tmp_path / name).open("wb") as sparse:
        sparse.truncate((256 << 20) + 1)
    assert f"{name} is over the limit" in bench.launch(None, name=name, status=2).stderr
