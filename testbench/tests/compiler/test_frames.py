"""Parameters at any offset and alignment, and stacks that `alloca` moves."""

import struct

import pytest
from kernel_bench import LANES, module

PATTERN = bytes(range(0x81, 0x81 + 24))


@pytest.mark.parametrize("in_frame", [False, True])
@pytest.mark.parametrize("chip", ["g80", "gk104"])
def test_a_packed_structure_is_read_and_written_at_any_byte(bench, chip, in_frame):
    function = f""".func (.param .align 1 .b8 back[24]) turn(.param .align 1 .b8 given[24]) {{
        .reg .b32 %r<4>; .reg .b64 %d, %unused;
        {"mov.u64 %unused, given; mov.u64 %unused, back;" * in_frame}
        ld.param.b64 %d, [given+1]; ld.param.s16 %r0, [given+11]; ld.param.u16 %r1, [given+13];
        ld.param.v2.b32 {{%r2, %r3}}, [given+14];
        st.param.b8 [back], 0; st.param.b16 [back+1], %r1; st.param.b64 [back+3], %d;
        st.param.b16 [back+11], %r2; st.param.b8 [back+13], 0;
        st.param.v2.b32 [back+14], {{%r0, %r3}}; st.param.b16 [back+22], 0; }}"""
    words = list(enumerate(struct.unpack("<6I", PATTERN)))
    body = ".param .align 1 .b8 p[24]; .param .align 1 .b8 q[24];"
    body += "".join(f"st.param.b32 [p+{4 * i}], {word};" for i, word in words)
    body += "call (q), turn, (p);"
    body += "".join(f"ld.param.b32 %r0, [q+{4 * i}]; st.u32 [%out+{4 * i}], %r0;" for i, _ in words)
    p = PATTERN
    expected = b"\0" + p[13:15] + p[1:9] + p[14:16] + b"\0" + p[11:13] + b"\xff\xff" + p[18:22]
    got = bench.run(module(body, function), "--chip", chip, words=6)[0]
    assert struct.pack("<6I", *got) == expected + b"\0\0"


def test_a_kernel_parameter_is_aligned_in_its_bank_and_read_at_any_byte(heddle, tmp_path):
    (tmp_path / "k.ptx").write_text(""".version 8.0 .target sm_75 .address_size 64
        .entry k(.param .u64 out, .param .align 256 .u64 value) { .reg .b64 %o, %a; .reg .b32 %r;
        ld.param.u64 %o, [out]; mov.u64 %a, value; cvta.param.u64 %a, %a; st.u8 [%o+4], %a;
        ld.param.u32 %r, [value+3]; st.u32 [%o], %r; }""")
    launch = ("--mode", "fast", "--grid", 1, "--block", 1)
    heddle("run", "k.ptx", *launch, "--arg", "out:out:5", "--arg", "u64:0x0706050403020100")
    assert (tmp_path / "out").read_bytes() == bytes([3, 4, 5, 6, 0])


def test_alloca_has_the_whole_stack_and_no_more(bench):
    body = "mov.u32 %r0, {}; alloca.u32 %r1, %r0; st.local.u32 [%r1+1020], 1;"
    bench.launch(module(body.format(1024)))
    for size in (1025, -8):
        assert "stack overflow" in bench.launch(module(body.format(size)), status=3).stderr


DESCEND = """.func (.reg .b32 sum) descend(.reg .b32 n) { .reg .b32 %a, %b; .reg .pred %p;
    alloca.u32 %a, 4, 64; st.local.u32 [%a], n; and.b32 sum, %a, 63;
    setp.eq.u32 %p, n, 0; @%p ret;
    sub.u32 %b, n, 1; call (%b), descend, (%b);
    add.u32 sum, sum, %b; ld.local.u32 %b, [%a]; add.u32 sum, sum, %b; }"""


@pytest.mark.parametrize("cap", [10, 63])
def test_calls_leave_what_alloca_took_alone(bench, cap):
    body = """alloca.u32 %r2, %t; and.b32 %r1, %t, 7; call (%r0), descend, (%r1);
        st.global.u32 [%out], %r0;"""
    got = bench.run(module(body, DESCEND), "--max-registers", cap)
    assert got == [sum(range(t % 8 + 1)) for t in range(LANES)]


def test_a_function_gives_back_what_it_took_when_it_returns(bench):
    function = ".func take() { .reg .b32 %a; alloca.u32 %a, 900; st.local.u32 [%a+896], 0; }"
    assert bench.run(module("call take;" * 3 + "st.global.u32 [%out], 1;", function)) == [1] * LANES
