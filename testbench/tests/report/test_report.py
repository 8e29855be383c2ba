"""What --report says of a kernel's lines and costs, and what --baseline says has changed."""

import html
import json
import re

import pytest
from conftest import ROOT
from kernel_bench import module

TILE = ".shared .align 4 .b32 tile[1024];"
# A thread's words are its own, so `words` is the stride between the lanes.
COPY = """
  ld.global.u32 %r1, [%out]; // load
  add.u32 %r1, %r1, 1; // use
  st.global.u32 [%out], %r1; // store
"""
MIXED = f"""
  .local .align 8 .b64 own[4];
  and.b32 %r2, %t, 31;
  shl.b32 %r3, %r2, 5;
  mov.u32 %r4, tile;
  add.u32 %r3, %r3, %r4;
  st.shared.u32 [%r3], %t; // conflicts
  bar.sync 0; // barrier
  ld.shared.u32 %r5, [%r4]; // broadcast
  and.b32 %r6, %t, 3;
  mul.wide.u32 %d1, %r6, 8;
  mov.u64 %d2, own;
  add.u64 %d2, %d2, %d1;
  st.local.u64 [%d2], %d1;
  ld.local.u32 %r7, [own];
  add.u32 %r5, %r5, %r7;
  st.global.u32 [%out+4], %r5;
{COPY}"""
COLUMN_READS = (
    """
  and.b32 %r2, %t, 31;
  shl.b32 %r3, %r2, 7;
  mov.u32 %r4, tile;
  add.u32 %r3, %r3, %r4;
"""
    + 16 * "ld.volatile.shared.u32 %r5, [%r3];"
)
FFMAS = "cvt.rn.f32.u32 %f1, %t;" + 64 * "fma.rn.f32 %f1, %f1, %f1, %f1;"
CHAIN = FFMAS + "st.global.f32 [%out], %f1;"
ONE_LANE = "and.b32 %r1, %t, 31; setp.ne.u32 %p1, %r1, 0; @%p1 ret;" + CHAIN


@pytest.fixture
def report(heddle, tmp_path):
    """Runs a kernel's body, and returns the page and the launch's statistics."""

    def run(body, *options, words=1, grid=2, block=64, mode="cycle"):
        (tmp_path / "k.ptx").write_text(module(body, TILE))
        launch = ("--grid", grid, "--block", block, "--mode", mode, "--set", "limits.sms=2")
        arguments = ("--arg", f"out:out:{4 * words * block}", "--arg", f"u32:{words}")
        files = ("--report", "r.html", "--stats", "s.json")
        heddle("run", "k.ptx", *launch, *arguments, *files, *options)
        stats = json.loads((tmp_path / "s.json").read_text())
        return (tmp_path / "r.html").read_text(), stats["kernels"][0]

    return run


def text_of(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup)).strip()


def lines_of(page):
    """The table of source lines, with each row's stall cycles by reason."""
    table = page.partition("<h3>Source lines")[2].partition("</table>")[0]
    names = ["place", "source", "issues", "", "share", "reasons", "made", "ideal", "conflicts"]
    return [
        dict(zip(names, map(text_of, re.split(r"<td[^>]*>", row)[1:]), strict=True))
        | {"stalls": {why: number(n) for why, n in re.findall(r'title="(.*?): (.*?) cycles', row)}}
        for row in table.split("<tr>")[2:]
    ]


def number(text):
    return int(text.replace(",", "") or 0)


def line_of(page, comment):
    return next(line for line in lines_of(page) if line["source"].endswith("// " + comment))


@pytest.mark.parametrize("chip", ["g80", "gt200", "gf100", "gk104"])
def test_the_lines_add_up_to_the_chips_own_counters(report, chip):
    page, launch = report(MIXED, "--chip", chip, words=3, grid=5)
    lines, counters = lines_of(page), launch["counters"]
    transactions = sum(group.get("transactions", 0) for group in counters.values())
    assert sum(number(line["issues"]) for line in lines) == launch["warp_instructions"]
    assert sum(number(line["made"]) for line in lines) == transactions
    assert (
        number(line_of(page, "conflicts")["conflicts"]) == counters["shared"]["bank_conflicts"] > 0
    )
    assert line_of(page, "broadcast")["conflicts"] == "0"

    def stalls(*reasons):
        return sum(line["stalls"].get(reason, 0) for line in lines for reason in reasons)

    waits = counters["warp_cycles"]
    assert stalls("memory") == pytest.approx(counters["sm"]["memory_wait_cycles"], rel=0.02)
    assert stalls("memory", "result") == pytest.approx(waits["dependency"], rel=0.02)
    assert stalls("barrier") == line_of(page, "barrier")["stalls"]["barrier"]
    assert stalls("barrier") == pytest.approx(waits["barrier"], abs=8 * 10)


@pytest.mark.parametrize(
    ("chip", "words", "made", "ideal"),
    [("gk104", 1, 4, 4), ("gk104", 8, 32, 4), ("gf100", 2, 2, 1), ("g80", 2, 32, 2)],
)
def test_a_load_is_set_against_the_ideal_and_its_user_waits(report, chip, words, made, ideal):
    page, _ = report(COPY, "--chip", chip, words=words, grid=1, block=32)
    load = line_of(page, "load")
    assert (load["made"], load["ideal"]) == (str(made), str(ideal))
    assert line_of(page, "use")["reasons"].startswith("memory")
    native = page.partition("beside its source")[2]
    assert re.search(r"// load</code><td.*?</td><td><code>ld\.", native)


@pytest.mark.parametrize(
    ("cause", "body", "shape"),
    [
        ("Uncoalesced memory accesses", COPY, {"words": 32, "grid": 16, "block": 256}),
        ("Bank conflicts in shared memory", COLUMN_READS, {"block": 256}),
        ("Too few blocks", CHAIN, {"grid": 1}),
        ("Idle lanes", ONE_LANE, {"grid": 32, "block": 512}),
        ("Executing instructions", CHAIN, {"grid": 32, "block": 1024}),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) and value[0].isupper() else "",
)
def test_the_largest_of_three_costs_comes_first(report, cause, body, shape):
    page, _ = report(body, **shape)
    costs = re.findall(r"<li><b>(.*?)</b>.*?about (\d+)%", page)
    assert len(costs) == 3 and costs[0][0] == cause
    assert sum(int(share) for _, share in costs) <= 101


def test_the_roofline_counts_a_multiply_add_twice_under_the_chips_peak(report):
    page, launch = report(CHAIN)
    rate = float(re.search(r"FP32: ([\d.]+) billion", page)[1])
    assert rate == pytest.approx(2 * 64 * 2 * 64 / launch["time_ns"], rel=1e-3)
    assert "FP32 roof: 192 GB/s, and 772.6 billion" in page


def test_without_the_source_the_native_code_stands_alone(heddle, tmp_path):
    (tmp_path / "k.ptx").write_text(module(COPY))
    heddle("as", "k.ptx", "-o", "k.hbin")
    (tmp_path / "k.ptx").unlink()
    launch = ("--grid", 1, "--block", 32, "--arg", "out:out:128", "--arg", "u32:1")
    heddle("run", "k.hbin", *launch, "--mode", "cycle", "--report", "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "The source was not found" in page and "<code>ld.global" in page


def test_a_source_saved_on_windows_shows_the_same_lines(heddle, tmp_path):
    launch = ("--grid", 1, "--block", 32, "--arg", "out:out:128", "--arg", "u32:1")

    def page_of(start, line_end):
        (tmp_path / "k.ptx").write_text(start + module(COPY), newline=line_end)
        heddle("run", "k.ptx", *launch, "--mode", "cycle", "--report", "r.html")
        return (tmp_path / "r.html").read_bytes().decode()

    assert page_of("\ufeff", "\r\n") == page_of("", "\n")


def test_the_report_changes_no_cycle_and_is_the_same_on_the_rtl(report):
    page, launch = report(MIXED, words=2)
    assert lines_of(report(MIXED, words=2, mode="rtl")[0]) == lines_of(page)
    assert report(MIXED, "--report", "", words=2)[1] == launch


def test_a_baseline_shows_what_changed(report, tmp_path):
    _, before = report(COPY, words=8)
    (tmp_path / "s.json").rename(tmp_path / "old.json")
    page, after = report(COPY, "--baseline", "old.json")
    changes = page.partition("Changes since")[2].partition("</section>")[0]
    rows = [re.split(r"<td[^>]*>", row)[1:] for row in changes.split("<tr>")]
    rows = {row[0]: [text_of(cell) for cell in row[1:]] for row in rows if row}
    assert rows["global_load.transactions"] == ["128", "16", "-87.5%"]
    assert [number(cell) for cell in rows["cycles"][:2]] == [before["cycles"], after["cycles"]]
    assert "global_load.requests" not in rows
    assert "old.json (gk104 with limits.sms=2, cycle mode)" in changes


@pytest.mark.parametrize("mode", ["cycle", "fast"])
def test_the_released_statistics_serve_as_a_baseline(heddle, tmp_path, mode):
    stored = ROOT / "testbench/tests/release/88aa0ee"
    saved_again = json.dumps(
        json.loads((stored / "stats.json").read_text()), indent=1, sort_keys=True
    )
    (tmp_path / "old.json").write_text("\ufeff" + saved_again.replace("\n", "\r\n"))
    launch = ("--grid", 1, "--block", 4, "--arg", "out:out:16", "--arg", "f32:2.5", "--mode", mode)
    for baseline in (stored / "stats.json", "old.json"):
        said = heddle("run", stored / "mix.hbin", *launch, "--baseline", baseline).stderr
        assert re.search(r"warp_instructions +149 -> +149 +same", said)
        assert bool(re.search(r"cycles +5,520 ->", said)) == (mode == "cycle")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format":1,\n"kernels":[{]}', "line 2"),
        ('{"format":2,"kernels":[]}', "not statistics of format 1"),
        ('{"format":1,"kernels":[{"cycles":5}]}', "'name' not found"),
        ('{"traceEvents":[]}', "'format' not found"),
        (None, "cannot read"),
    ],
)
def test_a_bad_baseline_is_refused_before_the_run(bench, tmp_path, text, message):
    if text is not None:
        (tmp_path / "old.json").write_text(text)
    said = bench.launch(module(""), "--baseline", "old.json", status=2).stderr
    assert "old.json" in said and message in said
    assert not (tmp_path / "out.bin").exists()
