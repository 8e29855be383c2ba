"""A separate multiply and add are fused where ptxas 13.0 fused them, and nowhere else."""

import struct

import pytest
from kernel_bench import module

# The product's last bits show whether it was cut, kept or rounded.
CUT, FUSED, SEPARATE = 0x3A200000, 0x3A200600, 0x3A200800
OPERANDS = """.reg .f32 a, b, c, p, q, r; .reg .f64 x, y, z;
    mov.u32 %r0, %ctaid.x; add.u32 %r1, %r0, 0x3f800c00; add.u32 %r2, %r0, 0x3f800800;
    mov.b32 a, %r1; mov.b32 b, %r2; add.u32 %r3, %r0, 0xbf800000; mov.b32 c, %r3; mov.f32 q, c;"""
PLAIN = "mul.f32 p, a, b; add.f32 r, p, c;"


def kernel(body):
    return module(f"{OPERANDS} {body} st.global.v2.f32 [%out], {{r, q}};")


def result(bench, text, *options):
    return bench.run(text, *options, words=2)[0][0] & 0x7FFFFFFF


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (PLAIN, FUSED),
        ("mul.f32 p, a, b; sub.f32 r, 1.0, p;", FUSED),
        ("mul.f32 p, a, b; neg.f32 p, p; sub.f32 r, c, p;", FUSED),
        ("mul.ftz.f32 p, a, b; add.ftz.sat.f32 r, c, p;", FUSED),
        ("mul.f32 p, a, b; bar.sync 0; add.f32 r, p, c;", FUSED),
        (PLAIN + "sub.f32 q, a, p;", FUSED),
        ("mul.f32 p, a, b; mul.f32 r, c, c; sub.f32 r, p, r;", FUSED),
        ("mul.f32 p, a, b; mul.f32 r, c, c; sub.f32 r, r, p;", SEPARATE),
        ("mul.f32 p, a, b; mul.f32 r, c, c; sub.f32 r, p, r; add.f32 q, p, a;", SEPARATE),
        ("mul.rn.f32 p, a, b; add.f32 r, p, c;", SEPARATE),
        ("mul.f32 p, a, b; add.rn.f32 r, p, c;", SEPARATE),
        ("mul.ftz.f32 p, a, b; add.f32 r, p, c;", SEPARATE),
        ("mul.f32 p, a, b; abs.f32 p, p; add.f32 r, p, c;", SEPARATE),
        (PLAIN + "mov.f32 q, p;", SEPARATE),
        (PLAIN + "mul.f32 q, p, a;", SEPARATE),
    ],
)
def test_a_product_is_rounded_only_where_silicon_rounds_it(bench, body, expected):
    assert result(bench, kernel(body)) == expected


def test_signs_survive_fusing(bench):
    body = "mul.f32 p, a, b; neg.f32 q, p; sub.f32 r, q, c; sub.f32 q, p, 1.0;"
    assert bench.run(kernel(body), words=2)[0] == (FUSED | 1 << 31, FUSED)


def test_fp64_fuses_too(bench):
    body = f"""cvt.f64.f32 z, c; mul.rn.f64 x, z, {-1 - 2.0**-30!r}; mul.f64 y, x, x;
               add.f64 y, y, z; mov.b64 {{r, q}}, y;"""
    words = bench.run(kernel(body), words=2)[0]
    assert struct.unpack("<d", struct.pack("<2I", *words))[0] == 2.0**-29 + 2.0**-60


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("mul.f16 p, a, a; add.f16 r, p, c;", 0x2404),
        ("mul.f16 p, a, a; mov.b16 a, 0; sub.f16 r, one, p;", 0xA404),
        ("mul.rn.f16 p, a, a; add.f16 r, p, c;", 0x2400),
        ("mul.f16 p, a, a; add.f16 r, p, c; st.b16 [%out+2], p;", 0x2400),
        ("mul.f16 p, a, a; next: add.f16 r, p, c;", 0x2400),
    ],
)
def test_16_bit_floats_fuse_by_the_same_rules(bench, body, expected):
    start = ".reg .b16 a, c, one, p, r; mov.b16 a, 0x3c08; mov.b16 c, 0xbc00; mov.b16 one, 0x3c00;"
    assert bench.run(module(f"{start} {body} st.b16 [%out], r;"))[0] & 0xFFFF == expected


def test_the_arithmetic_of_sm_1x_cuts_the_product(bench):
    assert result(bench, kernel(PLAIN), "--float", "tesla") == CUT


def test_a_module_for_debugging_fuses_nothing(bench):
    text = kernel(PLAIN).replace("sm_75", "sm_75, debug")
    assert result(bench, text) == SEPARATE
