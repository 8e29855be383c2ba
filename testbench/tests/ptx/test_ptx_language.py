"""What PTX can say beyond single instructions, and how what is wrong with it is refused."""

import struct

import numpy as np
import pytest

MODERN = ".version 9.0\n.target sm_75\n.address_size 64\n"
BODY_LINE = 8


def module(body, before="", header=MODERN):
    """A kernel whose `body` starts on BODY_LINE and leaves its answer in %r0 to %r3."""
    return f"""{header}{before} .entry k(.param .u64 out) {{
.reg .b32 %r<8>; .reg .b64 %d<4>; .reg .b16 %h<2>; .reg .pred %p;
ld.param.u64 %d0, [out];
mov.v4.b32 {{%r0, %r1, %r2, %r3}}, {{0, 0, 0, 0}};
{body}
st.global.v4.b32 [%d0], {{%r0, %r1, %r2, %r3}};
}}
"""


@pytest.fixture
def run(heddle, tmp_path):
    def run_text(text, *options, name="k.ptx", status=0):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        launch = ["--mode", "fast", "--grid", 1, "--block", 1, "--arg", "out:out:16"]
        done = heddle("run", name, *launch, *options, status=status)
        return (
            done.stderr if status else list(struct.unpack("<4I", (tmp_path / "out").read_bytes()))
        )

    return run_text


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 << 1", 14),
        ("(0x10 | 0b11) ^ 010", 27),
        ("-7 / 2", 2**32 - 3),
        ("-1 < 0U ? 5 : WARP_SZ", 32),
        ("(.u64)-16 >> 60", 15),
        ("!0 && 7 % 4 == 3", 1),
        ("1.5e0 * 2.", 0x40400000),
        ("-0f3f800000", 0xBF800000),
    ],
)
def test_constant_expressions_follow_c(run, expression, value):
    assert run(module(f"mov.b32 %r0, {expression};"))[0] == value


def test_inner_scopes_have_their_own_registers_and_labels(run):
    scope = "{ .reg .b32 %r1, t; mov.b32 t, 5; bra over; mov.b32 t, 0; over: mov.b32 %r1, t;"
    body = f"mov.b32 %r1, 9; {scope} add.u32 %r0, %r0, %r1; }} {scope} add.u32 %r0, %r0, %r1; }}"
    assert run(module(body))[:2] == [10, 9]


def test_vector_registers_move_whole_and_by_element(run):
    body = """.reg .v2 .b32 %v; mov.v2.b32 %v, {3, 4}; mov.v2.b32 %v, {%v.y, %v.r};
        mov.b64 %d1, %v; mov.b64 {%r0, _}, %d1; mov.b32 %r1, %v.y;"""
    assert run(module(body))[:2] == [4, 3]


def test_a_special_register_may_be_read_as_a_vector(run):
    assert run(module("mov.v4.u32 {%r0, %r1, %r2, %r3}, %ntid;")) == [1, 1, 1, 0]


def test_three_input_logic_may_also_set_a_predicate(run):
    body = """setp.eq.u32 %p, 0, 0; lop3.and.b32 %r0|%p, 6, 3, 7, 0x80, %p; selp.u32 %r1, 1, 0, %p;
        lop3.or.b32 _|%p, 4, 3, 7, 0x80, !%p; selp.u32 %r2, 1, 0, %p; fence.proxy.alias;"""
    assert run(module(body))[:3] == [2, 1, 0]


def test_initialisers_may_be_short_nested_or_addresses(run):
    before = """.const .u32 grid[][2] = {{1}, {3, 4}}; .global .u32 row[4] = {7, 8};
        .global .u64 pointers[2] = {generic(grid) + 8, row + 4};
        .global .u8 pieces[8] = {0xff(generic(row)), 0xff00(generic(row))};"""
    body = """ld.global.v2.u64 {%d1, %d2}, [pointers]; ld.u32 %r0, [%d1]; ld.global.u32 %r1, [%d2];
        ld.const.u32 %r2, grid[1]; ld.global.u16 %r3, [pieces];
        mov.u64 %d1, row; cvt.u32.u64 %r4, %d1; and.b32 %r4, %r4, 0xffff; sub.u32 %r3, %r3, %r4;"""
    assert run(module(body, before.replace(".u64 pointers", ".align 16 .u64 pointers"))) == [
        3,
        8,
        0,
        0,
    ]


def test_a_function_may_take_the_address_of_a_structure_parameter(run):
    before = """.func (.param .b32 result) pick(.param .align 4 .b8 bytes[8], .reg .b64 index) {
        .reg .b64 %a; .reg .b32 %b; mov.b64 %a, bytes; add.u64 %a, %a, index;
        ld.param.s8 %b, [%a]; st.param.b32 [result], %b; ret; }"""
    body = """{ .param .align 4 .b8 p[8]; .param .b32 q; st.param.v2.b8 [p+6], {1, 0xfe};
        call (q), pick, (p, 7); ld.param.b32 %r0, [q]; ld.param.u8 %r1, [q+1]; }"""
    assert run(module(body, before))[:2] == [2**32 - 2, 0xFF]


def test_alloca_gives_separate_room_until_the_stack_overflows(run):
    body = """alloca.u64 %d1, 4; st.local.u32 [%d1], 5; stacksave.u64 %d3;
        alloca.u64 %d2, 1000, 16; st.local.u32 [%d2+996], 6; ld.local.u32 %r0, [%d1];
        {restore} alloca.u64 %d2, 1000;"""
    assert run(module(body.format(restore="stackrestore.u64 %d3;")))[0] == 5
    assert "stack" in run(module(body.format(restore="")), status=3)


def test_an_indexed_branch_goes_to_its_label(run):
    body = """mov.u32 %r1, %ntid.x; list: .branchtargets a, b; brx.idx %r1, list;
        a: add.u32 %r0, %r0, 1; b: add.u32 %r0, %r0, 2;"""
    assert run(module(body))[0] == 2


def test_generic_addresses_know_their_space(run):
    tests = "".join(
        f"isspacep.{space} %p, %d1; @%p or.b32 %r4, %r4, {1 << bit};"
        for bit, space in enumerate(("shared", "local", "const", "global"))
    )
    body = ".shared .u32 s; .local .u32 l;" + "".join(
        f"cvta.{source}; mov.b32 %r4, 0; {tests} mov.b32 %r{index}, %r4;"
        for index, source in enumerate(
            ("shared.u64 %d1, s", "local.u64 %d1, l", "const.u64 %d1, c", "global.u64 %d1, %d0")
        )
    )
    assert run(module(body, ".const .u32 c;")) == [1, 2, 12, 8]


def test_atomics_on_halves_leave_the_other_half_alone(run):
    body = """.shared .align 4 .b16 s[2]; st.shared.b32 [s], 0x3c001234; mov.b16 %h0, 0x4000;
        atom.shared.add.noftz.f16 %h1, [s+2], %h0; cvt.u32.u16 %r0, %h1;
        atom.shared.cas.b16 %h1, [s], 0x1234, 7; atom.shared.cas.b16 %h1, [s], 0x1234, 9;
        ld.shared.b32 %r1, [s];"""
    assert run(module(body))[:2] == [0x3C00, 0x42000007]


def test_tanh_is_within_its_error_limit(run):
    inputs = np.float32([-20, 0.007, 0.008, 0.7])
    body = "".join(f"tanh.approx.f32 %r{i}, {float(x)!r};" for i, x in enumerate(inputs))
    np.testing.assert_allclose(np.uint32(run(module(body))).view("f4"), np.tanh(inputs), 2**-11)


# The product's cut shows in the first result, and flushing in the second.
TESLA_BODY = """mov.b32 %r4, %ctaid.x; add.u32 %r5, %r4, 0x3f800c00; add.u32 %r6, %r4, 1;
    {mad}.f32 %r0, %r5, 0f3f800800, -1.0; add.f32 %r1, %r6, %r6;"""


def test_an_sm_1x_module_cuts_products_and_flushes_denormals(run):
    header = MODERN.replace("sm_75", "sm_13")
    assert run(module(TESLA_BODY.format(mad="mad"), header=header))[:2] == [0x3A200000, 0]


@pytest.mark.parametrize(
    ("style", "results"), [("ieee", [0x3A200600, 2]), ("tesla", [0x3A200000, 0])]
)
def test_a_modern_module_is_fused_on_g80_unless_asked(run, style, results):
    text = module(TESLA_BODY.format(mad="fma.rn"))
    assert run(text, "--chip", "g80", "--float", style)[:2] == results


@pytest.mark.parametrize("chip", ["g80", "gk104"])
def test_ptx_of_the_first_toolkits_runs(run, chip):
    text = """.version 1.2
        .target sm_10, map_f64_to_f32
        .file 1 "first.cu"
        .entry k { .reg .u16 %rh<2>; .reg .u32 %r<3>; .reg .f32 %f<2>; .reg .f64 %fd<2>;
        .param .u32 __cudaparm_k_out; .shared .align 4 .b8 tile[8];
        .loc 1 3 0
        $LBB1_k: mov.u16 %rh1, %ntid.x; mul.wide.u16 %r1, %rh1, 4; st.shared.u32 [tile+4], %r1;
        mov.f32 %f1, 3.0; cvt.f64.f32 %fd1, %f1; mul.f64 %fd1, %fd1, 0d3fe0000000000000;
        cvt.rn.f32.f64 %f1, %fd1; div.f32 %f1, %f1, 0.5; ld.shared.u32 %r2, [tile+4];
        ld.param.u32 %r0, [__cudaparm_k_out]; st.global.v2.b32 [%r0+0], {%r2, %f1}; exit; }"""
    assert run(text, "--chip", chip)[:2] == [4, 0x40400000]


def test_shuffle_and_vote_work_without_sync(run):
    body = "shfl.bfly.b32 %r0|%p, 6, 0, 31; vote.ballot.b32 %r1, %p;"
    assert run(module(body, header=MODERN.replace("sm_75", "sm_30")))[:2] == [6, 1]


SAVED = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "any bytes in comments": lambda text: text.replace(b";\n", b"; /*\0\xff}*/ // \xe9\0{\n"),
    "terminator": lambda text: text + b"\0\0",
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them_read_alike(run, save):
    assert run(save(module("mov.b32 %r0, 7;").encode()), name="my ü'kernel.PTX")[0] == 7
    assert f"k.ptx:{BODY_LINE}: frob" in run(save(module("frob;").encode()), status=2)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("wmma.load.a.sync.aligned.row.m16n16k16.f16 {%r0}, [%d0];", "wmma.load.a.sync"),
        ("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%r0};", "tensor-core"),
        ("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%d0], [%r0];", "tensor-core"),
        ("barrier.cluster.arrive;", "clusters are not supported"),
        ("mapa.u64 %d1, %d0, 1;", "clusters are not supported"),
        ("atom.exch.b128 %d1, [%d0], %d1;", "no atomics of 128 bits"),
        ("txq.channel_order.b32 %r0, [%d0];", "OpenCL's"),
        ("cvt.rn.e4m3x2.f32 %h0, %r0, %r1;", "needs .satfinite"),
        ("add.wibble.u32 %r0, %r1, 1;", "'.wibble' is not supported"),
        ("add.rn.rz.f32 %r0, %r1, %r1;", "'.rz' is not supported"),
        ("add.b24 %h0, %h0, %h0;", "add.b24: its type is missing or not supported"),
        ("mul.u32 %r0, %r1, 1;", "needs one of .lo .hi .wide"),
        ("add.u32 %r0, %r1;", "needs more than 2 operands"),
        ("not.b32 %r0, %r1, %r2;", "expected 2 operands, found 3"),
        ("add.u32 %r0, %r8, 1;", "'%r8' is not declared"),
        ("mov.u32 %r0, %clusterid.x;", "'%clusterid': thread block clusters are not supported"),
        ("mov.u32 %r0, %gridid;", "'%gridid' is not declared, or not supported"),
        ("add.u64 %d1, %d1, %r0;", "'%r0' is a .b32 register, where one of 64 bits is needed"),
        ("@%r0 ret;", "a predicate is needed"),
        ("add.u32 %r0, %r0, 1.5;", "a constant does not suit this type"),
        ("bra nowhere;", "'nowhere' is not a label"),
        ("a: a:", "'a' is declared twice"),
        ("st.param.u32 [out], 1;", "cannot be written"),
        (".param .b32 p; ld.param.b32 %r0, [p+4];", "outside 'p'"),
        (".shared .b32 s; ld.global.b32 %r0, [s];", "'s' is not in this state space"),
        (".global .texref t; suld.b.1d.b32.trap %r0, [t, {0}];", "handle or a .surfref"),
        (".global .surfref s; txq.width.b32 %r0, [s];", "handle or a .texref"),
        (".global .texref t = 1;", "set up by the host"),
        ("bar.sync 16;", "from 0 to 15"),
        ("mov.u32 %r0, 1 / 0;", "'/' is not defined"),
        ("mov.u32 %r0, 18446744073709551616;", "at most 64 bits"),
        ("mov.u32 %r0, 1 mov.u32 %r1, 2;", "expected ';', found 'mov'"),
        ("#include <x>", "preprocessor"),
        ("/* ", "this comment never ends"),
        ("mov.u32 %r0, \u201c;", "byte 0xe2"),
        pytest.param("{" * 10**5 + "}" * 10**5, "limit of 200", id="scopes"),
        pytest.param("mov.u32 %r0, " + "(" * 10**5, "limit of 200", id="expression"),
        (".reg .b32 %many<4000000000>;", "limit of 16777216"),
        (".global .b64 huge[4000000000][4000000000];", "limit of 4 GB"),
        (".global .b8 sparse[2][1000000000] = {{1}, {2}};", "limit of 256 MB"),
        (".local .b8 frame[1000000]; st.local.u8 [frame], 0;", "limit of 524288 bytes"),
    ],
)
def test_bad_input_is_refused_with_its_line_and_cause(run, tmp_path, body, cause):
    message = run(module(body), status=2)
    assert f"k.ptx:{BODY_LINE}: " in message
    assert cause in message
    assert not (tmp_path / "out").exists()


# What nvcc makes of cooperative groups' this_grid().
THIS_GRID = "mov.u32 %r1, %envreg2; mov.u32 %r2, %envreg1; mov.b64 %d1, {%r1, %r2};"
IS_VALID = "setp.ne.s64 %p, %d1, 0; selp.u32 %r0, 1, 2, %p;"


def test_a_grid_group_that_is_never_synchronised_runs(run):
    other_trap = ".reg .pred %q; setp.eq.u32 %q, %r3, 1; @%q trap;"
    assert run(module(THIS_GRID + IS_VALID + other_trap))[0] == 2


@pytest.mark.parametrize(
    ("library", "blamed"),
    [
        ("/cuda/bin/../include/sum.h", "mine.py:7"),
        ("/lib/site-packages/triton/sum.py", "mine.py:7"),
        ("/home/sum.py", "sum.py:30"),
    ],
)
def test_a_fault_in_an_installed_library_names_the_line_that_used_it(run, library, blamed):
    body = """.loc 1 7 1
        .loc 2 20 1, function_name $L__info_string0, inlined_at 1 7 1
        .loc 2 30 1, function_name $L__info_string0, inlined_at 2 20 1
        st.global.u32 [0], 1;"""
    assert blamed in run(module(body) + f'.file 1 "mine.py" .file 2 "{library}"', status=3)


def test_a_parameter_aligned_past_its_bank_is_refused(run):
    text = module("").replace(".param .u64", ".param .align 4096 .u64")
    assert "aligned to at most 2048 bytes" in run(text, status=2)


def test_a_file_cut_short_names_the_open_function(run):
    assert "the file ends inside 'k'" in run(module("")[:-2], status=2)


def test_a_kernel_that_is_not_launched_may_hold_anything(run):
    text = module("mov.b32 %r0, 7;") + ".entry later() { mma.sync; }"
    text += ".entry clustered(.param .u64 out) .explicitcluster .reqnctapercluster 2, 1, 1 { ret; }"
    assert run(text, "--kernel", "k")[0] == 7
    assert "clustered: thread block clusters" in run(text, "--kernel", "clustered", status=2)
