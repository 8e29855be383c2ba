"""`heddle run --coverage` and its report."""

import re

import pytest
from conftest import ROOT

KERNEL = ROOT / "testbench/tests/scheduler/diverge.hasm"


@pytest.fixture
def cover(heddle):
    def run(*options, status=0):
        launch = (KERNEL, "--chip", "g80", "--rtl-sms", 0, "--grid", 1, "--block", 256)
        options = ("--arg", "out:out.bin:1024", "--coverage", "my <counts>", *options)
        return heddle("run", *launch, *options, status=status).stderr

    return run


@pytest.fixture
def counts(tmp_path):
    return tmp_path / "my <counts>" / "counts.tsv"


def hits(counts):
    rows = [line.split("\t") for line in counts.read_text().splitlines()[1:]]
    return {row[5]: int(row[0]) for row in rows if row[1] in ("plan", "instruction")}


def test_runs_add_up_and_what_never_happened_is_listed(cover, counts):
    cover()
    summary = cover()
    counted = hits(counts)
    assert counted["bar: whole warp"] == counted["BranchPushesItsJoin"] == 2 * 8
    assert counted["SlotIssues[7]"] > 0 and counted["SlotIssues[8]"] == 0
    assert "StackSpills: never" in counts.with_name("index.html").read_text()
    for kind in ("instruction", "plan", "line", "toggle"):
        assert kind in summary
        assert counts.with_name(f"{kind}.info").read_text().startswith("SF:rtl/")


def test_a_line_is_hit_just_if_one_of_its_branches_is_as_lcov_2_requires(cover, counts):
    cover()
    for file in counts.parent.glob("*.info"):
        for record in file.read_text().split("end_of_record"):
            branches = re.findall(r"BRDA:(\d+),\d+,\d+,(\d+)", record)
            lines = dict(re.findall(r"\bDA:(\d+),(\d+)", record))
            taken = {line for line, hits in branches if hits != "0"}
            assert {line for line, _ in branches if lines[line] != "0"} == taken


def test_a_block_that_never_ran_is_a_hole(cover, counts):
    cover()
    assert hits(counts)["VoteIsSplit"] == hits(counts)["TieAboveOdd[64][3]"] == 0


def test_the_arithmetic_bench_hits_every_coverpoint_and_line_of_its_blocks(heddle, counts):
    heddle("verify", "alu", "--warps", 1500, "--coverage", counts.parent)
    rows = [line.split("\t") for line in counts.read_text().splitlines()[1:]]
    rows = [row for row in rows if row[1] != "toggle" and re.match("rtl/alu/", row[4])]
    assert sum(row[4].endswith("_pkg.sv") for row in rows) > 50
    assert [row for row in rows if row[0] == "0"] == []


def test_a_waiver_excuses_only_holes_and_shows_its_reason(cover, counts):
    before = re.search(r"plan .*\((\d+) of (\d+)\)", cover())
    waiver = '[[waiver]]\nkind = "plan"\nname = "Slot*[4..29]"\nreason = "8 <warps>"\n'
    counts.with_name("waivers.toml").write_bytes(("\ufeff" + waiver).replace("\n", "\r\n").encode())
    assert f"({before[1]} of {int(before[2]) - 96}, and 96 waived)" in cover()
    assert "<td>96<td>8 &#60;warps&#62;" in counts.with_name("index.html").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n[[waiver]]\nkind = "line"', "waivers.toml:2: a waiver needs a reason"),
        ('[[waiver]]\nkind = "lines"\nreason = "x"', "waivers.toml:1: a waiver's kind is"),
        ('[[waiver]]\nkind = "line"\nline = "3"', "waivers.toml:3: a waiver has"),
        ("[waiver]", "waivers.toml:1: expected [[waiver]]"),
    ],
)
def test_a_wrong_waiver_is_refused_before_the_run(cover, counts, text, message):
    counts.parent.mkdir()
    counts.with_name("waivers.toml").write_text(text)
    assert message in cover(status=2)
    assert not counts.exists()


def test_counts_of_other_rtl_are_not_merged(cover, counts):
    cover()
    counts.write_text(counts.read_text().replace("\tscheduler\t", "\tscheduler\t0"))
    assert "the RTL of scheduler has changed" in cover(status=2)


def test_damaged_counts_are_refused_with_their_line(cover, counts):
    counts.parent.mkdir()
    counts.write_text("heddle coverage 1\nmany\n")
    assert "counts.tsv:2" in cover(status=2)


def test_the_written_plan_names_the_coverpoints_of_the_rtl():
    rtl = "".join(path.read_text() for path in ROOT.glob("rtl/*/*.sv"))
    plan = (ROOT / "docs/reference/coverage-plan.md").read_text()
    coverpoints = set(re.findall(r"(\w+) ?:\s+cover\b", rtl))
    assert set(re.findall(r"`([A-Z]\w+)`", plan)) == coverpoints


def test_coverage_needs_the_rtl(cover):
    assert "--mode rtl" in cover("--mode", "cycle", status=2)
