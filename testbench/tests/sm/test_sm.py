"""The SM array and the fast engine, driven by native programs."""

import json
import struct

import pytest

MODES = ["rtl", "cycle", "fast"]

# r0 is the thread's number in its block, and r2:r3 points at its word of the output.
PROLOGUE = """\
.kernel k
.param u64 out
.shared 512
    s2r.tid_x r0
    s2r.ctaid_x r1
    imad r1, r1, c[0][0], r0
    lea.shift=2 r2, p0, r1, c[0][0x40], pt
    lea.hi_u.shift=2 r3, pt, r1, c[0][0x44], p0
"""
FIRST_LINE = PROLOGUE.count("\n") + 1
STORE_R4 = "st.global.b32.a64 [r2], r4\nexit\n"


@pytest.fixture
def launch(heddle, tmp_path):
    def run(body, *options, grid=1, block=64, status=0):
        (tmp_path / "k.hasm").write_text(PROLOGUE + body)
        done = heddle(
            *("run", "k.hasm", "--grid", grid, "--block", block, "--stats", "stats.json"),
            *("--arg", f"out:out.bin:{4 * grid * block}", *options),
            status=status,
        )
        if status == 0:
            done.words = list(
                struct.unpack(f"<{grid * block}I", (tmp_path / "out.bin").read_bytes())
            )
            (done.stats,) = json.loads((tmp_path / "stats.json").read_text())["kernels"]
        return done

    return run


# Each thread sums 1 to its number modulo 8, then swaps sums with its mirror image.
MIRRORED_SUMS = f"""\
      lop.and r5, r0, 7
      mov r4, 0
loop: isetp.eq p1, r5, 0, pt
      @p1 bra swap, swap
      iadd r4, pt, r4, r5, pt
      iadd r5, pt, r5, -1, pt
      bra loop, none
swap: shl r5, r0, 2
      st.shared.b32 [r5], r4
      bar.sync rz, rz, 0, pt
      iadd.neg_a r5, pt, r5, 396, pt
      ld.shared.b32 r4, [r5]
      {STORE_R4}"""


@pytest.mark.parametrize("chip", ["g80", "g92", "gt215", "gt200", "gf100", "gf104", "gk104"])
def test_all_modes_give_the_same_bits_and_rtl_and_cycle_the_same_time(launch, chip):
    expected = [sum(range((99 - thread) % 8 + 1)) for thread in range(100)] * 150
    runs = [
        launch(MIRRORED_SUMS, "--chip", chip, *options, grid=150, block=100)
        for options in (
            ["--mode", "fast"],
            ["--mode", "cycle"],
            ["--mode", "rtl"],
            ["--check", "results"],
            ["--rtl-sms", "1"],
        )
    ]
    assert [run.words for run in runs] == [expected] * len(runs)
    assert len({run.stats["thread_instructions"] for run in runs}) == 1
    assert runs[0].stats["cycles"] is None
    assert len({run.stats["cycles"] for run in runs[1:]}) == 1


# Each lane recurses as deep as its number, so that every level diverges.
RECURSION = f"""\
      mov r4, 0
      cal down
      {STORE_R4}
down: isetp.eq p1, r0, 0, pt
      @p1 bra back, back
      iadd r0, pt, r0, -1, pt
      cal down
      iadd r4, pt, r4, 3, pt
back: ret
"""


@pytest.mark.parametrize("mode", MODES)
def test_deep_divergent_recursion_spills_its_stack_and_comes_back(launch, mode):
    assert launch(RECURSION, "--mode", mode).words == [3 * thread for thread in range(64)]


@pytest.mark.parametrize("mode", MODES)
def test_a_reducing_barrier_counts_votes_over_the_block(launch, mode):
    body = f"isetp.lt p1, r0, 41, pt\nbar.popc r4, rz, 0, p1\n{STORE_R4}"
    assert launch(body, "--mode", mode, block=70).words == [41] * 70


@pytest.mark.parametrize("mode", MODES)
def test_a_diverged_warp_arrives_once_for_each_side_at_a_barrier_of_any_pc(launch, mode):
    body = f"""\
        isetp.ge p1, r0, 32, pt
        @p1 bra reader, none
        isetp.lt p1, r0, 16, pt
        @p1 bra first, done
        mov r4, 2
        st.shared.b32 [rz], r4
        bar.sync rz, rz, 0, pt
        bra done, none
first:  mov r4, 1
        st.shared.b32 [rz+4], r4
        bar.sync rz, rz, 0, pt
        bra done, none
reader: bar.sync rz, rz, 0, pt
        ld.shared.b32 r5, [rz+4]
        bar.sync rz, rz, 0, pt
        ld.shared.b32 r4, [rz]
        imad r4, r5, 10, r4
done:   {STORE_R4}"""
    assert launch(body, "--mode", mode).words == [1] * 16 + [2] * 16 + [12] * 32


@pytest.mark.parametrize("mode", ["cycle", "fast"])
def test_a_block_sees_nothing_of_the_registers_and_shared_memory_of_those_before(launch, mode):
    body = f"""\
    ld.shared.b32 r4, [rz]
    lop.or r4, r4, r5
    mov r5, 9
    st.shared.b32 [rz], r5
    {STORE_R4}"""
    assert launch(body, "--mode", mode, grid=400, block=1).words == [0] * 400


FAULTS = {
    "wild address": ("mov r2, 0x10\nld.global.b32 r4, [r2]\nexit", 1, "0x10, which is not mapped"),
    "misaligned": ("ld.global.b32.a64 r4, [r2+2]\nexit", 0, "misaligned address"),
    "past shared": ("ld.shared.b32 r4, [rz+512]\nexit", 0, "past the block's 512 bytes"),
    "illegal word": ("illegal\nexit", 0, "illegal instruction"),
    "trap": ("trap.abort", 0, "trap"),
    "endless recursion": ("again: cal again", 0, "stack overflow"),
    "stray return": ("ret", 0, "no cal or pbk"),
    "odd barrier count": ("bar.sync rz, rz, 33, pt\nexit", 0, "multiple of 32"),
    "needs Volta": (
        "isetp.eq p1, r0, 0, pt\n@p1 bra on, on\nwarpsync -1\non: exit",
        2,
        "independent thread scheduling",
    ),
    "two barriers": (
        "shr r4, r0, 5\nbar.sync rz, r4, 0, pt\nexit",
        1,
        "deadlock",
    ),
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_names_its_cause_and_line_and_writes_no_output(launch, tmp_path, fault, mode):
    body, line, cause = FAULTS[fault]
    message = launch(body + "\n", "--mode", mode, status=3).stderr
    assert cause in message
    assert f"k.hasm:{FIRST_LINE + line}" in message
    assert not (tmp_path / "out.bin").exists()


@pytest.mark.parametrize("mode", MODES)
def test_a_missing_feature_faults_only_when_a_lane_reaches_it(launch, mode):
    body = "isetp.ge p1, r0, {}, pt\n@p1 dadd r4, r4, r4\nexit\n"
    launch(body.format(64), "--chip", "g80", "--mode", mode)
    message = launch(body.format(63), "--chip", "g80", "--mode", mode, status=3).stderr
    assert "thread (63,0,0): dadd needs compute capability 1.3" in message


@pytest.mark.parametrize("mode", MODES)
def test_a_lane_spinning_on_its_own_warps_lock_is_a_deadlock(launch, mode):
    body = """\
      mov r5, 1
spin: cas.shared.u32 r4, [rz], rz, r5
      isetp.ne p1, r4, 0, pt
      @p1 bra spin, held
held: st.shared.b32 [rz], rz
      exit
"""
    message = launch(body, "--mode", mode, block=2, status=3).stderr
    assert "deadlock" in message
    assert "other lanes of the warp waiting" in message


@pytest.mark.parametrize("mode", ["cycle", "fast"])
def test_a_warp_that_spins_while_another_counts_is_no_deadlock(launch, mode):
    body = f"""\
       isetp.lt p1, r0, 32, pt
       st.shared.b32 [rz], rz
       bar.sync rz, rz, 0, pt
       movi r4, 300000
       @p1 bra spin, none
count: iadd r4, pt, r4, -1, pt
       isetp.ne p1, r4, 1, pt
       @p1 bra count, none
       st.shared.b32 [rz], r4
spin:  ld.shared.b32 r4, [rz]
       isetp.eq p1, r4, 0, pt
       @p1 bra spin, none
       {STORE_R4}"""
    assert launch(body, "--mode", mode).words == [1] * 64


@pytest.mark.parametrize("mode", MODES)
def test_the_cycle_limit_ends_a_loop_that_counts_for_ever(launch, mode):
    body = "loop: iadd r4, pt, r4, 1, pt\nbra loop, none\n"
    assert (
        "cycle limit of 5000" in launch(body, "--mode", mode, "--max-cycles", 5000, status=3).stderr
    )
