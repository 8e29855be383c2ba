"""Finds the one-token mistakes that could be made in SystemVerilog source."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SWAPS = {
    "==": "!=",
    "!=": "==",
    "&&": "||",
    "||": "&&",
    "&": "|",
    "|": "&",
    "^": "|",
    "&=": "|=",
    "|=": "&=",
    "^=": "|=",
    "+": "-",
    "-": "+",
    "+=": "-=",
    "-=": "+=",
    "<": "<=",
    "<=": "<",
    ">": ">=",
    ">=": ">",
    "<<": ">>",
    ">>": "<<",
    ">>>": ">>",
    "!": "",
    "~": "",
    "1'b0": "1'b1",
    "1'b1": "1'b0",
    "'0": "'1",
    "'1": "'0",
}
TOKEN = re.compile(
    r"[A-Za-z_$][\w$]*|\d*'s?[bdh]\w+|'[01]|\d+'?"
    r"|>>>=?|<<=?|>>=?|[-+]:|\+\+|--|&&|\|\||[-+&|^=!<>]=|\S"
)
NOT_LOGIC = re.compile(
    # What only checks or counts, which synthesis leaves out.
    r"`ifdef COVERAGE\n[\s\S]*?`endif|// verilator coverage_off[\s\S]*?// verilator coverage_on"
    r"|//[^\n]*|\b(?:assert|assume|cover|bind)\b[^;]*;"
    # Widths and sizes, where a change would mostly break the build or add a bit that nothing reads.
    r"|\b(?:typedef|parameter|localparam int)\b[^;]*;|\bfor \([^\n]*?;.*?\)"
    r"|\b(?:logic|signed|\w+_t)\s*(?:\[[^\]]*\])+|\[[^\[\]?]*:[^\[\]]*\]|\{\d+(?=\{)"
    r"|^ *(?:input |output )? *(?:logic|\w+_t) +\w+ *\[[^\]]*\]",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Mutant:
    file: Path
    line: int
    offset: int
    old: str
    new: str

    def write_to(self, folder: Path) -> Path:
        text = self.file.read_text()
        changed = folder / self.file.name
        changed.write_text(text[: self.offset] + self.new + text[self.offset + len(self.old) :])
        return changed

    def describe(self) -> str:
        """The changed line. Unlike its number, this survives edits elsewhere in the file."""
        text = self.file.read_text()
        before = text[: self.offset].rpartition("\n")[2]
        after = text[self.offset + len(self.old) :].partition("\n")[0]
        return f"{self.file.name}: {before.lstrip()}«{self.old}→{self.new}»{after}"


def replacement(token: str, depth: int) -> str | None:
    if token == "<=" and depth == 0:
        return None  # an assignment
    if token.isdigit():
        return str(int(token) + 1)
    return SWAPS.get(token)


def mutants_of(file: Path) -> Iterator[Mutant]:
    text = file.read_text()
    logic = NOT_LOGIC.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)
    depth = 0
    for token in TOKEN.finditer(logic):
        depth = 0 if token[0] == ";" else depth + {"(": 1, ")": -1}.get(token[0], 0)
        new = replacement(token[0], depth)
        if new is not None:
            yield Mutant(file, text.count("\n", 0, token.start()) + 1, token.start(), token[0], new)
