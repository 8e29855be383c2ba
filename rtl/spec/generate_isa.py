"""Writes what instructions.toml yields. Each output's extension says which text it gets."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from isa_table import (
    FIELDS,
    FORMS,
    MODIFIER_BITS,
    Instruction,
    Modifier,
    Table,
    camel,
    read_table,
)

ORIGIN = "Generated from rtl/spec/instructions.toml."
SYNTAX = {"[a+b]": "offset_address", "[a]": "address"}


def cpp_enum(name: str, values: Iterable[str]) -> str:
    listed = ", ".join(f"k{camel(value)}" for value in values)
    return f"enum class {camel(name)} : std::uint8_t {{ {listed} }};"


def cpp_modifiers(instruction: Instruction) -> Iterator[str]:
    def kind(modifier: Modifier) -> str:
        if modifier.enum:
            return camel(modifier.enum.name)
        return "bool" if modifier.bits == 1 else "unsigned"

    name, modifiers = f"{camel(instruction.name)}Modifiers", instruction.modifiers
    packed = " | ".join(f"static_cast<std::uint32_t>({m.name}) << {m.shift}" for m in modifiers)
    unpacked = ", ".join(
        f"static_cast<{kind(m)}>(bits >> {m.shift} & {(1 << m.bits) - 1})" for m in modifiers
    )
    yield f"struct {name} {{"
    yield from (f"  {kind(modifier)} {modifier.name}{{}};" for modifier in modifiers)
    yield f"  constexpr std::uint32_t pack() const {{ return {packed}; }}"
    yield f"  static constexpr {name} unpack(std::uint32_t bits) {{ return {{{unpacked}}}; }}"
    yield "};"


def cpp_header(table: Table) -> Iterator[str]:
    yield f"// {ORIGIN}\n#pragma once\n#include <cstdint>\nnamespace heddle::spec {{"
    yield "struct WordField { unsigned shift, bits; };"
    for name, (shift, bits, _) in FIELDS.items():
        yield f"inline constexpr WordField k{camel(name)}Field{{{shift}, {bits}}};"
    yield cpp_enum("opcode", ["illegal", *(each.name for each in table.instructions)])
    yield f"inline constexpr unsigned kOpcodes = {len(table.instructions) + 1};"
    yield cpp_enum("unit", table.units)
    yield f"inline constexpr unsigned kUnits = {len(table.units)};"
    yield cpp_enum("form", FORMS)
    yield from (cpp_enum(enum.name, enum.values) for enum in table.enums.values())
    for instruction in table.instructions:
        if instruction.modifiers:
            yield from cpp_modifiers(instruction)
    yield "}"


def cpp_row(instruction: Instruction) -> str:
    def span(register: str) -> str:
        count = instruction.registers.get(register, 0)
        if isinstance(count, int):
            return f"{{{count}, 0, 0, nullptr}}"
        assert count.enum
        return f"{{0, {count.shift}, {count.bits}, k{camel(count.enum.name)}Registers}}"

    name = camel(instruction.name)
    forms = sum(1 << FORMS.index(form) for form in instruction.forms)
    immediate = "int" if instruction.b == "register" else instruction.b
    return (
        f'  {{"{instruction.name}", Unit::k{camel(instruction.unit)}, '
        f"{instruction.needs}, {forms}, "
        f"Immediate::k{camel(immediate)}, {instruction.modifier_bits}, "
        f"{', '.join(span(register) for register in 'dabc')}, "
        f"{f'k{name}Operands' if instruction.operands else '{}'}, "
        f"{f'k{name}Modifiers' if instruction.modifiers else '{}'}}},"
    )


def cpp_source(table: Table) -> Iterator[str]:
    yield f'// {ORIGIN}\n#include "rtl/spec/isa.h"\nnamespace heddle::spec {{\nnamespace {{'
    for enum in table.enums.values():
        names = ", ".join(f'"{value}"' for value in enum.values)
        yield f"constexpr std::string_view k{camel(enum.name)}Names[] = {{{names}}};"
        if enum.registers:
            counts = ", ".join(map(str, enum.registers))
            array = f"k{camel(enum.name)}Registers[{1 << enum.bits}]"
            yield f"constexpr std::uint8_t {array} = {{{counts}}};"
    for instruction in table.instructions:
        name = camel(instruction.name)
        if instruction.operands:
            listed = ", ".join(
                f"Operand::k{camel(SYNTAX.get(operand, operand))}"
                for operand in instruction.operands
            )
            yield f"constexpr Operand k{name}Operands[] = {{{listed}}};"
        if instruction.modifiers:
            yield f"constexpr ModifierInfo k{name}Modifiers[] = {{"
            for m in instruction.modifiers:
                values = f"k{camel(m.enum.name)}Names" if m.enum else "{}"
                quiet = str(not m.enum or m.enum.quiet).lower()
                yield f'  {{"{m.name}", {m.shift}, {m.bits}, {values}, {quiet}}},'
            yield "};"
    yield "}\nconstinit const OpcodeInfo kOpcodeTable[kOpcodes] = {"
    yield '  {"illegal", Unit::kSystem, 10, 0, Immediate::kInt, 0, {}, {}, {}, {}, {}, {}},'
    yield from map(cpp_row, table.instructions)
    yield "};\n}"


def sv_enum(name: str, values: list[str], bits: int, prefix: str = "") -> str:
    listed = ", ".join(f"{prefix or camel(name)}{camel(value)}" for value in values)
    return f"  typedef enum logic [{bits - 1}:0] {{{listed}}} {name}_e;"


def sv_field(name: str) -> str:
    shift, bits, _ = FIELDS[name]
    return f"word[{shift}+:{bits}]"


def sv_decode_arm(instruction: Instruction) -> Iterator[str]:
    def bits_of(modifier: Modifier) -> str:
        return f"modifiers[{modifier.shift}+:{modifier.bits}]"

    legal = []
    if instruction.forms and instruction.forms != FORMS:
        allowed = " || ".join(f"form == Form{camel(form)}" for form in instruction.forms)
        legal.append(f"({allowed})")
    for modifier in instruction.modifiers:
        if modifier.enum and len(modifier.enum.values) < 1 << modifier.bits:
            legal.append(f"{bits_of(modifier)} < {modifier.bits}'d{len(modifier.enum.values)}")
    yield f"      Op{camel(instruction.name)}: begin"
    yield f"        out.legal = {' && '.join(legal) or 1};"
    yield f"        out.unit = Unit{camel(instruction.unit)};"
    for register, count in instruction.registers.items():
        span = f"3'd{count}"
        if isinstance(count, Modifier) and count.enum:
            span = f"{count.enum.name}_registers({bits_of(count)})"
        yield f"        out.{register}.count = {span};"
    for predicate in ("pd", "pa", "ps"):
        if predicate in instruction.operands:
            yield f"        out.{predicate} = word[{FIELDS[predicate][0]}+:3];"
    if "c" in instruction.registers and "constant_c" in instruction.forms:
        yield "        if (form == FormConstantC) out.c.count = '0;"
    yield "      end"


def sv_package(table: Table) -> Iterator[str]:
    yield f"// {ORIGIN}\n// verilator lint_off UNUSEDPARAM\n// verilator lint_off UNUSEDSIGNAL"
    yield "package isa_pkg;"
    for name, (shift, bits, _) in FIELDS.items():
        yield f"  localparam int unsigned {camel(name)}Lsb = {shift}, {camel(name)}Bits = {bits};"
    yield f"  localparam int unsigned Units = {len(table.units)};"
    yield "  typedef logic [TargetBits-1:0] pc_t;"
    yield f"  typedef logic [{MODIFIER_BITS - 1}:0] modifiers_t;"
    yield "  localparam pc_t NoJoin = '1;"
    yield "  localparam logic [6:0] ZeroRegister = '1;"
    yield "  localparam logic [2:0] TruePredicate = '1;"
    yield sv_enum("opcode", ["illegal", *(each.name for each in table.instructions)], 7, "Op")
    yield sv_enum("unit", list(table.units), 4)
    yield sv_enum("form", FORMS, 2)
    for enum in table.enums.values():
        yield sv_enum(enum.name, enum.values, enum.bits)
        if enum.registers:
            argument = f"logic [{enum.bits - 1}:0] value"
            yield f"  function automatic logic [2:0] {enum.name}_registers({argument});"
            choices = "".join(
                f"value == {enum.bits}'d{value} ? 3'd{count} : "
                for value, count in enumerate(enum.registers)
                if count != 1
            )
            yield f"    return {choices}3'd1;\n  endfunction"
    for instruction in table.instructions:
        if instruction.modifiers:
            # Members end in _m, since many modifiers have a keyword's name.
            members = [f"logic [{MODIFIER_BITS - instruction.modifier_bits - 1}:0] unused;"]
            for m in reversed(instruction.modifiers):
                plain = "logic" if m.bits == 1 else f"logic [{m.bits - 1}:0]"
                members.append(f"{f'{m.enum.name}_e' if m.enum else plain} {m.name}_m;")
            yield f"  typedef struct packed {{{' '.join(members)}}} {instruction.name}_modifiers_t;"
    yield f"""
  // A run of registers. The count is 0 for RZ and for an operand that is no register.
  typedef struct packed {{logic [6:0] first; logic [2:0] count;}} registers_t;
  // What the scheduler needs of a word. A predicate that it does not name is TruePredicate.
  typedef struct packed {{
    logic legal; opcode_e opcode; unit_e unit; registers_t d, a, b, c;
    logic [2:0] guard, pd, pa, ps;
  }} decoded_t;

  function automatic modifiers_t modifiers_of(logic [63:0] word);
    return {{{sv_field("more_modifiers")}, {sv_field("modifiers")}}};
  endfunction

  function automatic logic aligned(registers_t run);
    return run.count == '0 ||
        ((run.first & (7'(run.count) - 7'd1)) == '0 && 8'(run.first) + 8'(run.count) <= 8'd127);
  endfunction

  function automatic decoded_t decode(logic [63:0] word);
    decoded_t out;
    modifiers_t modifiers;
    form_e form;
    modifiers = modifiers_of(word);
    form = form_e'({sv_field("form")});
    out = '0;
    out.opcode = opcode_e'({sv_field("opcode")});
    out.unit = UnitSystem;
    out.guard = word[GuardLsb+:3];
    out.pd = TruePredicate;
    out.pa = TruePredicate;
    out.ps = TruePredicate;
    out.d.first = {sv_field("d")};
    out.a.first = {sv_field("a")};
    out.b.first = form == FormConstantC ? {sv_field("c")} : {sv_field("b")};
    out.c.first = {sv_field("c")};
    case (out.opcode)"""
    for instruction in table.instructions:
        yield from sv_decode_arm(instruction)
    yield "      default: ;\n    endcase"
    yield "    if (form == FormImmediate || form == FormConstantB) out.b.count = '0;"
    for register in "dabc":
        yield f"    if (out.{register}.first == ZeroRegister) out.{register}.count = '0;"
    yield "    out.legal &= aligned(out.d) && aligned(out.a) && aligned(out.b) && aligned(out.c);"
    yield "    return out;\n  endfunction\nendpackage"
    yield "// verilator lint_on UNUSEDPARAM\n// verilator lint_on UNUSEDSIGNAL"


def page(table: Table) -> Iterator[str]:
    def shown(modifier: Modifier) -> str:
        if modifier.enum:
            return f"{modifier.name} ({modifier.enum.name})".replace(f" ({modifier.name})", "*")
        return f"{modifier.name}={modifier.bits} bits" if modifier.bits > 1 else modifier.name

    yield f"<!-- {ORIGIN} -->"
    yield Path(__file__).with_name("isa_introduction.md").read_text("utf-8")
    yield "## Fields of the word\n\n| field | bits | holds |\n|---|---|---|"
    for name, (shift, bits, meaning) in FIELDS.items():
        yield f"| {name} | {shift + bits - 1}:{shift} | {meaning} |"
    yield "\n## Instructions"
    for unit, runs_on in table.units.items():
        yield f"\n### {unit}\n\nThese run on {runs_on}.\n"
        yield "| opcode | syntax | modifiers | needs | meaning |\n|--:|---|---|---|---|"
        for each in table.instructions:
            if each.unit == unit:
                syntax = f"{each.name} {', '.join(each.operands)}".strip()
                modifiers = ", ".join(map(shown, each.modifiers)).replace("*", "\\*")
                cells = [each.opcode, f"`{syntax}`", modifiers, each.needs / 10, each.does]
                yield f"| {' | '.join(map(str, cells))} |"
    yield "\n## Modifier values\n"
    yield "Values count from 0. A number in brackets is the registers spanned.\n"
    yield "| enum | values |\n|---|---|"
    for enum in table.enums.values():
        spans = enum.registers or [1] * len(enum.values)
        values = (
            f"`{value}`" + (f" [{span}]" if span > 1 else "")
            for value, span in zip(enum.values, spans, strict=True)
        )
        yield f"| {enum.name} | {', '.join(values)} |"


def main() -> None:
    writers = {".h": cpp_header, ".cpp": cpp_source, ".sv": sv_package, ".md": page}
    table = read_table()
    for output in map(Path, sys.argv[1:]):
        text = "\n".join(writers[output.suffix](table)) + "\n"
        # An unchanged output keeps its date, so that nothing is rebuilt for it.
        if not output.exists() or output.read_text("utf-8") != text:
            output.parent.mkdir(parents=True, exist_ok=True)
            output.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
