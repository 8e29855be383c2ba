"""Division and square root round correctly where that is hardest: next to a tie."""

from random import Random

import numpy as np
import pytest

FORMATS = {"f32": (np.float32, 24), "f64": (np.float64, 53)}


@pytest.fixture
def compute(heddle, tmp_path):
    def apply(instruction, a, b):
        size, name = a.itemsize, f"f{8 * a.itemsize}"
        (tmp_path / "k.ptx").write_text(f""".version 9.0 .target sm_75 .address_size 64
            .entry k(.param .u64 rows) {{ .reg .{name} a, b; .reg .b64 at; .reg .b32 row;
            ld.param.u64 at, [rows]; mov.u32 row, %ctaid.x; mad.lo.u32 row, row, 128, %tid.x;
            mad.wide.u32 at, row, {2 * size}, at; ld.global.v2.{name} {{a, b}}, [at];
            {instruction}; st.global.{name} [at], a; }}""")
        blocks = -(-len(a) // 128)
        np.resize(np.stack([a, b], axis=1), (128 * blocks, 2)).tofile(tmp_path / "in")
        heddle(
            "run",
            "k.ptx",
            "--mode",
            "fast",
            "--grid",
            blocks,
            "--block",
            128,
            "--arg",
            "inout:in:out",
        )
        return np.fromfile(tmp_path / "out", a.dtype)[::2][: len(a)]

    return apply


def near_tie_quotients(precision):
    """Significands with a × 2^shift = b × (a tie) + a small remainder."""
    rng, top = Random(1), 2**precision
    for b in [
        *range(top - 1, top - 99, -2),
        *(rng.randrange(top // 2, top) | 1 for _ in range(9999)),
    ]:
        for remainder in (-3, -1, 1, 3):
            for shift in (precision, precision + 1):
                a = remainder * pow(2, -shift, b) % b
                yield from ((each, b) for each in (a, a + b) if 0 < each < top)


def near_tie_radicands(precision):
    """Numbers within a few units of the square of a tie, by Hensel lifting."""
    for remainder in range(-7999, 8000, 8):
        root = 1
        for bit in range(3, precision + 4):
            root += (root * root - remainder >> bit & 1) << bit - 1
        for modulus in (2**precision, 2 ** (precision + 1)):
            for tie in (root % modulus, -root % modulus, root % modulus + modulus):
                yield tie * tie - remainder


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("denormal", [False, True])
def test_quotients_next_to_ties_round_to_nearest(compute, name, denormal):
    number, precision = FORMATS[name]
    a, b = np.array(list(near_tie_quotients(precision)), number).T
    if denormal:
        a = np.ldexp(a, np.finfo(number).minexp - np.arange(len(a)) % (precision + 3))
    np.testing.assert_array_equal(compute(f"div.rn.{name} a, a, b", a, -b), a / -b)


@pytest.mark.parametrize("name", FORMATS)
def test_reciprocals_of_nearly_all_ones_round_to_nearest(compute, name):
    number, precision = FORMATS[name]
    a = np.array(2**precision - np.arange(1, 2**14), number)
    np.testing.assert_array_equal(compute(f"rcp.rn.{name} a, a", a, a), 1 / a)


@pytest.mark.parametrize("name", FORMATS)
def test_square_roots_next_to_ties_round_to_nearest(compute, name):
    number, precision = FORMATS[name]
    a = np.array([float(each) for each in near_tie_radicands(precision)], number)
    np.testing.assert_array_equal(compute(f"sqrt.rn.{name} a, a", a, a), np.sqrt(a))
