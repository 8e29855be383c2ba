import subprocess
import sys

from conftest import ROOT


def test_the_isa_page_is_what_the_instruction_table_yields(tmp_path):
    page = tmp_path / "isa.md"
    subprocess.run([sys.executable, "-B", ROOT / "rtl/spec/generate_isa.py", page], check=True)
    assert (ROOT / "docs/isa.md").read_bytes() == page.read_bytes()
