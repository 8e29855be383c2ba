"""What mutate.py draws from. Trying the mutants is too slow for this suite."""

import shutil
import tomllib

import pytest
from conftest import BUILD, ROOT

SOURCE = """localparam int Bits = 2 + 3;
logic [7:0] sum;  // a + b
always_ff @(posedge clk_i) if (a <= b) sum <= ~a;
Holds: assert property (a == b);
Meets: cover (a && b);
`ifdef COVERAGE
assign seen = a | b;
`endif
"""


@pytest.fixture
def mutate(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "testbench/verify")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    return __import__("mutate")


def test_only_logic_is_mutated(mutate, tmp_path):
    (tmp_path / "unit.sv").write_text(SOURCE)
    changes = [(each.line, each.old, each.new) for each in mutate.mutants_of(tmp_path / "unit.sv")]
    assert changes == [(3, "<=", "<"), (3, "~", "")]


def test_each_kind_of_escape_is_drawn(mutate):
    found = {each.kind: each for each in mutate.mutants_of(ROOT / "rtl/scheduler/fetch_stage.sv")}
    assert set(found) == {"token", "reset", "enable", "width", "slot", "rare"}
    assert (found["reset"].old, found["reset"].new) == ("'0", "awaits_line_q")


def test_each_listed_equivalent_is_a_mutant_of_the_rtl(mutate):
    names = {each.describe() for each in mutate.draw(mutate.Kit.load(BUILD).files(), 1)}
    listed = tomllib.loads(mutate.PLAN.read_text("utf-8"))["equivalent"]
    assert [each["mutant"] for each in listed if each["mutant"] not in names] == []


@pytest.mark.skipif(not shutil.which("yosys"), reason="needs Yosys")
@pytest.mark.parametrize(("new", "is_proven"), [("= head.negative !=", True), ("|=", False)])
def test_only_an_equivalent_change_is_proven(mutate, tmp_path, new, is_proven):
    changed = tmp_path / "fp_exponents.sv"
    text = (ROOT / "rtl/alu" / changed.name).read_text()
    changed.write_text(text.replace("head.negative ^=", f"head.negative {new}"))
    assert mutate.is_equivalent(BUILD / "rtl/alu_slice.json", changed) == is_proven
