"""Each check on the arithmetic blocks' ports trips on a fault planted in their shared control."""

import pytest

PIPELINE = "rtl/alu/alu_pipeline.sv"
QUIET = "assign quiet_o = !first_valid_q && !out_valid_o;"


@pytest.mark.parametrize(
    ("assertion", "file", "old", "new"),
    [
        ("TakenBeatEndsQuiet", PIPELINE, QUIET, "assign quiet_o = !out_valid_o;"),
        ("QuietBlockHasNoResult", PIPELINE, QUIET, "assign quiet_o = !first_valid_q;"),
        ("QuietLastsUntilAnOffer", PIPELINE, QUIET, QUIET.replace(";", " && out_ready_i;")),
        ("StalledTagHolds", PIPELINE, "if (load_second_o) out_tag_o", "out_tag_o"),
        ("StalledResultHolds", "rtl/alu/alu_cross_lane.sv", "if (load_second) begin", "begin"),
    ],
)
def test_a_broken_promise_fails_its_assertion(heddle, plant, assertion, file, old, new):
    done = heddle(
        *("verify", "alu", "--block", "cross_lane", "--check", "results"),
        env=plant("alu_cross_lane", file, old, new),
        status=4,
    )
    assert assertion in done.stderr
    assert "replay: heddle verify alu --block cross_lane --seed 1" in done.stderr


def test_a_slower_block_passes_only_when_timing_is_left_to_it(heddle, plant):
    changed = plant(
        "alu_cross_lane",
        PIPELINE,
        "if (in_ready_o) first_valid_q <= in_valid_i;",
        "first_valid_q <= load_first_o || !second_free && first_valid_q;",
        "assign in_ready_o = !first_valid_q || second_free;",
        "assign in_ready_o = !first_valid_q;",
    )
    bench = ("verify", "alu", "--block", "cross_lane", "--warps", 1000)
    assert "twin" in heddle(*bench, env=changed, status=4).stderr
    heddle(*bench, "--check", "results", env=changed)
