"""Makes the C header, the model's table, the register page and IP-XACT from registers.rdl.

Usage: generate_registers.py [--check], which only says whether those files are current.
Needs the packages in peakrdl-requirements.txt.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

SOURCE = Path(__file__).with_name("registers.rdl")
ORIGIN = "Generated from rtl/spec/registers.rdl by generate_registers.py."
Node = Any  # PeakRDL is loaded by name, so that linting does not need it installed.


@dataclass
class Register:
    """A register or an array of them, with the name of its register file in front."""

    name: str
    offset: int
    count: int
    stride: int
    description: str
    fields: list[Node]

    @property
    def readable(self) -> bool:
        return bool(self.fields[0].is_sw_readable)

    @property
    def writable_bits(self) -> int:
        return sum(mask_of(field) for field in self.fields if field.is_sw_writable)

    @property
    def flags(self) -> list[Node]:
        return [field for field in self.fields if field.inst_name not in ("VALUE", "GO", "ON")]

    @property
    def enum(self) -> Node:
        return self.fields[0].get_property("encode")

    @property
    def reset(self) -> int:
        return int(self.fields[0].get_property("reset") or 0)


def mask_of(field: Node) -> int:
    return int(((1 << field.width) - 1) << field.lsb)


def registers_of(address_map: Node) -> Iterator[Register]:
    for child in address_map.children():
        members = list(child.registers())
        for node in members or [child]:
            array = node if node.is_array else child
            yield Register(
                f"{child.inst_name}_{node.inst_name}" if members else node.inst_name,
                node.raw_absolute_address,
                array.array_dimensions[0] if array.is_array else 1,
                array.array_stride or 4,
                node.get_property("desc"),
                list(node.fields()),
            )


def constants_of(address_map: Node) -> dict[str, int]:
    constants = {p.name: p.get_value() for p in address_map.inst.parameters}
    channel = address_map.get_child_by_name("CHANNEL")
    return constants | {"CHANNEL_COUNT": channel.array_dimensions[0]}


def enums_of(maps: list[Node]) -> list[Node]:
    used = (register.enum for each in maps for register in registers_of(each) if register.enum)
    return list(dict.fromkeys(used))


def stem_of(enum: Node) -> str:
    return str(enum.__name__).removesuffix("_kind")


def c_header(maps: list[Node]) -> Iterator[str]:
    yield f"/* {ORIGIN} */\n/* clang-format off */\n#pragma once\n"
    for name, value in constants_of(maps[0]).items():
        yield f"#define HEDDLE_{name} {value:#x}u"
    for enum in enums_of(maps):
        yield f"\nenum heddle_{enum.__name__} {{"
        for member in enum:
            yield f"  HEDDLE_{stem_of(enum).upper()}_{member.name} = {member.value},"
        yield "};"
    for address_map in maps:
        yield f"\n/* {address_map.get_property('name')} */"
        for register in registers_of(address_map):
            macro = f"#define HEDDLE_{register.name}"
            if register.count > 1:
                yield f"{macro}(i) ({register.offset:#x}u + {register.stride:#x}u * (i))"
            else:
                yield f"{macro} {register.offset:#x}u"
            if register.reset:
                yield f"{macro}_RESET {register.reset:#x}u"
            for flag in register.flags:
                yield f"{macro}_{flag.inst_name} {mask_of(flag):#x}u"


def model_table(maps: list[Node]) -> Iterator[str]:
    yield f"// {ORIGIN}\n// clang-format off"
    for enum in enums_of(maps):
        names = ", ".join(f'"{member.name}"' for member in enum)
        yield f"inline constexpr std::string_view k{stem_of(enum).title()}Names[] = {{{names}}};"
    yield "inline constexpr Register kRegisters[] = {"
    for register in registers_of(maps[0]):
        flags = ", ".join(f'"{flag.inst_name}"' for flag in register.flags)
        values = f"k{stem_of(register.enum).title()}Names" if register.enum else "{}"
        yield (
            f'  {{"{register.name}", {register.offset:#x}, {register.count}, {register.stride:#x}, '
            f"{str(register.readable).lower()}, {register.writable_bits:#x}, "
            f"{{{flags}}}, {values}}},"
        )
    yield "};"


def table_row(register: Register) -> str:
    offset, name, text = f"{register.offset:#x}", register.name, register.description
    if register.count > 1:
        offset += f" + {register.stride:#x} i"
        name += f"({register.count})"
    if register.reset:
        text += f" Reads {register.reset:#x}."
    if register.enum:
        text += f" Its values are under [{register.enum.__name__}](#{register.enum.__name__})."
    for flag in register.flags:
        text += f"<br>bit {flag.lsb} `{flag.inst_name}` {flag.get_property('desc') or ''}".rstrip()
    if not register.flags and register.writable_bits == 1:
        text += " Bit 0 only."
    access = "r" * register.readable + "w" * bool(register.writable_bits)
    return f"| {offset} | `{name}` | {access} | {text} |"


def page(maps: list[Node]) -> Iterator[str]:
    yield f"<!-- {ORIGIN} -->\n# Registers\n"
    yield "Every register has 32 bits. `rtl/spec/registers.h` names each with `HEDDLE_` in front,"
    yield "as in `HEDDLE_CHANNEL_PUT(i)` and `HEDDLE_INTERRUPT_STATUS_FENCE`."
    yield "`rtl/spec/registers.xml` is BAR0 in IP-XACT."
    yield "[Drivers](../drivers.md) shows the registers in use.\n"
    yield "| constant | value |\n|---|---|"
    yield from (f"| `{name}` | {value:#x} |" for name, value in constants_of(maps[0]).items())
    for address_map in maps:
        yield f"\n## {address_map.get_property('name')}\n\n{address_map.get_property('desc')}\n"
        yield "| offset | register (count) | access | meaning |\n|---|---|---|---|"
        yield from map(table_row, registers_of(address_map))
    yield "\n## Values"
    for enum in enums_of(maps):
        yield f"\n### {enum.__name__}\n\n| value | name | meaning |\n|---|---|---|"
        yield from (f"| {member.value} | `{member.name}` | {member.rdl_desc} |" for member in enum)


def generate(root: Path) -> None:
    compiler = import_module("systemrdl").RDLCompiler()
    compiler.compile_file(str(SOURCE))
    maps = [compiler.elaborate(name).top for name in ("bar0", "command_processor")]
    for name, lines in {
        "rtl/spec/registers.h": c_header(maps),
        "rtl/spec/register_table.inc": model_table(maps),
        "docs/reference/registers.md": page(maps),
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("\n".join(lines) + "\n")
    exporter = import_module("peakrdl_ipxact").IPXACTExporter(vendor="heddle", library="heddle")
    exporter.export(maps[0], str(root / "rtl/spec/registers.xml"))


def main() -> str | None:
    checkout = SOURCE.resolve().parents[2]
    if sys.argv[1:] != ["--check"]:
        generate(checkout)
        return None
    with TemporaryDirectory() as folder:
        generate(Path(folder))
        for fresh in Path(folder).rglob("*.*"):
            name = fresh.relative_to(folder)
            if fresh.read_text() != (checkout / name).read_text():
                return f"{name} is not current: run rtl/spec/generate_registers.py"
    return None


if __name__ == "__main__":
    sys.exit(main())
