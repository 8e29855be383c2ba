"""Reads instructions.toml, and lays out each instruction's modifiers."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Fields of the instruction word: lowest bit, width, meaning. Some share bits.
FIELDS = {
    "opcode": (0, 7, "the instruction; 0 is illegal"),
    "guard": (7, 4, "guard predicate: index, then a bit that negates it"),
    "d": (11, 7, "result register"),
    "a": (18, 7, "register a"),
    "pa": (18, 4, "predicate operand, laid out as the guard"),
    "c": (25, 7, "register c; register b when c is a constant"),
    "ps": (25, 4, "source predicate, laid out as the guard"),
    "form": (32, 2, "b is a register (0), an immediate (1) or a constant (2), or c is (3)"),
    "b": (34, 7, "register b"),
    "immediate": (34, 20, "signed integer, or the top bits of a float"),
    "offset": (34, 16, "byte offset in a constant bank"),
    "bank": (50, 2, "constant bank"),
    "word": (32, 32, "32-bit immediate"),
    "target": (11, 21, "PC to go to"),
    "join": (32, 21, "PC where the sides of a branch meet; all ones for none"),
    "modifiers": (54, 10, "modifier bits 0 to 9"),
    "more_modifiers": (41, 13, "modifier bits 10 to 22, where b is always a register"),
    "pd": (61, 3, "result predicate"),
}
MODIFIER_BITS = FIELDS["modifiers"][1] + FIELDS["more_modifiers"][1]
FORMS = ["register", "immediate", "constant_b", "constant_c"]


def camel(name: str) -> str:
    return "".join(part[:1].upper() + part[1:] for part in name.split("_"))


@dataclass(frozen=True)
class Enum:
    name: str
    values: list[str]
    registers: list[int] | None = None
    quiet: bool = False

    @property
    def bits(self) -> int:
        return (len(self.values) - 1).bit_length()


@dataclass(frozen=True)
class Modifier:
    name: str
    shift: int
    bits: int
    enum: Enum | None


@dataclass(frozen=True)
class Instruction:
    name: str
    opcode: int
    unit: str
    operands: list[str]
    registers: dict[str, int | Modifier]
    b: str
    modifiers: list[Modifier]
    needs: int
    does: str

    @property
    def modifier_bits(self) -> int:
        return sum(modifier.bits for modifier in self.modifiers)

    @property
    def forms(self) -> list[str]:
        """What the form field may hold; nothing where the instruction does not read it."""
        if "[a+b]" in self.operands:
            return ["immediate"]
        if "constant" in self.operands:
            return ["constant_b"]
        if "b" not in self.operands:
            return []
        if self.b == "register":
            return ["register"]
        return FORMS if "c" in self.operands else FORMS[:3]


@dataclass(frozen=True)
class Table:
    units: dict[str, str]
    enums: dict[str, Enum]
    instructions: list[Instruction]


def lay_out(declarations: list[str], enums: dict[str, Enum]) -> list[Modifier]:
    modifiers: list[Modifier] = []
    shift = 0
    for declaration in declarations:
        name, _, kind = declaration.partition(":")
        enum = enums.get(kind)
        modifiers.append(Modifier(name, shift, enum.bits if enum else int(kind or 1), enum))
        shift += modifiers[-1].bits
    return modifiers


def read_instruction(
    name: str, opcode: int, row: dict[str, Any], enums: dict[str, Enum]
) -> Instruction:
    operands = row["operands"].split()
    modifiers = lay_out(row.get("modifiers", []), enums)
    by_name = {modifier.name: modifier for modifier in modifiers}
    registers: dict[str, int | Modifier] = {}
    for operand in operands:
        register = "a" if operand in ("[a+b]", "[a]", "constant") else operand
        if register in ("d", "a", "b", "c"):
            span = row.get("registers", {}).get(register, 1)
            registers[register] = by_name[span] if isinstance(span, str) else span
    b = row.get("b", "int")
    needs = round(row.get("needs", 1.0) * 10)
    instruction = Instruction(
        name, opcode, row["unit"], operands, registers, b, modifiers, needs, row["does"]
    )
    room = MODIFIER_BITS if b == "register" else FIELDS["modifiers"][1]
    if "pd" in operands:
        room = FIELDS["pd"][0] - FIELDS["modifiers"][0]
    if instruction.modifier_bits > room:
        raise ValueError(f"{name}: its modifiers need more than {room} bits")
    return instruction


def read_table() -> Table:
    source = tomllib.loads(Path(__file__).with_name("instructions.toml").read_text("utf-8"))
    enums = {name: Enum(name, **row) for name, row in source["enums"].items()}
    instructions = [
        read_instruction(name, opcode, row, enums)
        for opcode, (name, row) in enumerate(source["instructions"].items(), start=1)
    ]
    return Table(source["units"], enums, instructions)
