"""Each check on the arithmetic blocks' ports trips on a fault planted in their shared control."""

import pytest

PIPELINE = "rtl/alu/alu_pipeline.sv"
FAULTS = [
    (
        PIPELINE,
        "assign quiet_o = valid_q == '0;",
        "assign quiet_o = (!valid_q[0] || FAULT(TakenBeatEndsQuiet)) &&"
        " (!out_valid_o || FAULT(QuietBlockHasNoResult)) &&"
        " (out_ready_i || !FAULT(QuietLastsUntilAnOffer)) && !FAULT(never_quiet);",
    ),
    (
        PIPELINE,
        "if (advance_o) tag_q <= {tag_q[Stages-2:0], in_tag_i};",
        "if (advance_o || FAULT(StalledTagHolds))"
        " tag_q <= {tag_q[Stages-2:0], in_tag_i ^ tag_t'(FAULT(wrong_tag)) << 8};",
    ),
    (
        "rtl/alu/alu_cross_lane.sv",
        "if (enable[Exchange])",
        "if (enable[Exchange] || FAULT(StalledResultHolds))",
    ),
    (
        PIPELINE,
        "assign in_ready_o = !out_valid_o || out_ready_i;",
        "logic moves;"
        " assign moves = (!out_valid_o || out_ready_i) && !FAULT(hung);"
        " assign in_ready_o = moves && !(valid_q[0] && FAULT(slower));",
    ),
    (PIPELINE, "= in_ready_o && (in_valid_i || in_route_i != '0 || !quiet_o);", "= moves;"),
    (
        PIPELINE,
        "in_ready_o ? waiting_q | in_route_i",
        "moves ? waiting_q | (in_ready_o ? in_route_i : '0)",
    ),
    (PIPELINE, "in_valid_i};", "in_valid_i && in_ready_o};"),
]
BENCH = ("verify", "alu", "--block", "cross_lane", "--warps", 1000)
VOTES = ".kernel votes\n.param u64 memory\n" + "  vote.any rz, pt, rz, pt\n" * 8 + "  exit\n"


@pytest.fixture(scope="module")
def fault(plant_all):
    built = plant_all("alu_cross_lane", FAULTS)
    return lambda name: {**built, "FAULT": name}


@pytest.fixture
def votes(heddle, tmp_path):
    """Runs a kernel that keeps the block busy, so that the SM's checks see it."""

    def run(stalls, *options, **how):
        (tmp_path / "votes.hasm").write_text(f"// verify: block=256 sms=1 stalls={stalls}\n{VOTES}")
        test = ("--test", "votes.hasm", "--chip", "gk104", "--shrink", 0)
        return heddle("verify", *test, *options, **how).stderr

    return run


@pytest.mark.parametrize(
    "assertion",
    [
        "TakenBeatEndsQuiet",
        "QuietBlockHasNoResult",
        "QuietLastsUntilAnOffer",
        "StalledTagHolds",
        "StalledResultHolds",
    ],
)
def test_a_broken_promise_fails_its_assertion(heddle, fault, assertion):
    done = heddle(*BENCH, "--check", "results", env=fault(assertion), status=4)
    assert assertion in done.stderr
    assert "replay: heddle verify alu --block cross_lane --seed 1" in done.stderr


def test_a_whole_chip_meets_stalls_only_where_the_test_asks(votes, fault):
    votes(0, env=fault("StalledTagHolds"))
    assert "StalledTagHolds" in votes(1, env=fault("StalledTagHolds"), status=4)


@pytest.mark.parametrize(
    ("name", "check", "in_bench", "in_chip"),
    [
        ("never_quiet", "cycles", "quiet_o", "quiet_o"),
        ("wrong_tag", "results", "out_tag_o names no beat", "out_tag_o is 0x100"),
        ("hung", "results", "stopped giving results", "out_valid_o"),
    ],
)
def test_the_bench_and_the_sm_both_catch(heddle, votes, fault, name, check, in_bench, in_chip):
    assert in_bench in heddle(*BENCH, "--check", check, env=fault(name), status=4).stderr
    assert in_chip in votes(0, "--check", check, env=fault(name), status=4)


def test_a_slower_block_passes_only_when_timing_is_left_to_it(heddle, votes, fault):
    heddle(*BENCH, env=fault("none"))
    assert "in_ready_o" in heddle(*BENCH, env=fault("slower"), status=4).stderr
    heddle(*BENCH, "--check", "results", env=fault("slower"))
    assert "in_ready_o" in votes(1, env=fault("slower"), status=4)
    votes(1, "--check", "results", env=fault("slower"))
