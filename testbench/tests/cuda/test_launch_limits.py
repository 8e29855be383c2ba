"""Each limit of a launch, at its value and past it, on one chip of each generation."""

import struct

import pytest

TESLA = {
    "threads": 512,
    "block": (512, 512, 64),
    "grid": (65535, 65535, 1),
    "shared": 16384 - 16,  # The launch's own data lies there too.
    "local": 16384,
    "parameters": 256,
    "registers": 128 - 1,  # One of the names is rz.
    "texref": 128,
    "surfref": 0,
}
FERMI = {
    "threads": 1024,
    "block": (1024, 1024, 64),
    "grid": (65535, 65535, 65535),
    "shared": 49152,
    "local": 524288,
    "parameters": 4096,
    "registers": 63,
    "texref": 128,
    "surfref": 8,
}
LIMITS = {
    "g80": TESLA,
    "gt200": TESLA,
    "gf100": FERMI,
    "gk104": {**FERMI, "grid": (2**31 - 1, 65535, 65535), "texref": 256, "surfref": 16},
}
REFUSED, STOPPED = 2, 3


@pytest.fixture(params=LIMITS)
def chip(request):
    return request.param


@pytest.fixture
def launch(heddle, tmp_path, chip):
    def run(*options, body="", parameters="", variables="", grid=1, block=1, status=0):
        (tmp_path / "k.ptx").write_text(
            f".version 6.0\n.target sm_30\n.address_size 64\n{variables}\n"
            f".entry k({parameters}) {{\n.reg .u32 %r<200>;\n{body}\n}}\n"
        )
        shape = ["--grid", grid, "--block", block]
        command = ["run", "--chip", chip, "--mode", "fast", "k.ptx", *shape, *options]
        return heddle(*command, status=status).stderr

    return run


def along(axis, size):
    return ",".join(str(size if each == axis else 1) for each in range(3))


def test_threads_in_a_block(launch, chip):
    most = LIMITS[chip]["threads"]
    launch(block=f"{most // 2},2")
    assert "threads in a block" in launch(block=f"{most // 2 + 1},2", status=REFUSED)


@pytest.mark.parametrize("axis", range(3))
def test_each_side_of_a_block(launch, chip, axis):
    most = LIMITS[chip]["block"][axis]
    launch(block=along(axis, most))
    assert f"block {'xyz'[axis]}" in launch(block=along(axis, most + 1), status=REFUSED)


@pytest.mark.parametrize("axis", range(3))
def test_each_side_of_a_grid(launch, chip, axis):
    most = LIMITS[chip]["grid"][axis]
    assert "trap" in launch(grid=along(axis, most), body="trap;", status=STOPPED)
    assert f"grid {'xyz'[axis]}" in launch(grid=along(axis, most + 1), status=REFUSED)


def test_shared_memory_in_a_block(launch, chip):
    most = LIMITS[chip]["shared"]
    launch("--shared", most)
    assert "shared memory" in launch("--shared", most + 1, status=REFUSED)


def test_local_memory_in_a_thread(launch, chip):
    def body(size):
        return (
            f".local .align 4 .b8 frame[{size}];\nmov.u32 %r0, frame;\nmov.u32 %r1, %tid.x;\n"
            "add.u32 %r0, %r0, %r1;\nst.volatile.local.u8 [%r0], %r1;"
        )

    most = LIMITS[chip]["local"]
    if most == TESLA["local"]:
        launch(body=body(most))
    else:  # Allowed, but every thread that the chip can hold needs its own.
        assert "no room" in launch(body=body(most), status=REFUSED)
    assert "local memory" in launch(body=body(most + 1), status=REFUSED)


def test_bytes_of_parameters(launch, chip):
    def with_words(count, status=0):
        parameters = ", ".join(f".param .u32 p{index}" for index in range(count))
        return launch(*["--arg", "u32:0"] * count, parameters=parameters, status=status)

    with_words(LIMITS[chip]["parameters"] // 4)
    assert "parameters" in with_words(LIMITS[chip]["parameters"] // 4 + 1, REFUSED)


def test_constant_memory(launch):
    launch(variables=".const .b8 table[65536];")
    assert "const" in launch(variables=".const .b8 table[65537];", status=REFUSED)


@pytest.mark.parametrize(
    ("kind", "access"),
    [
        ("texref", "tex.1d.v4.u32.s32 {%r0, _, _, _}, [NAME, {0}];"),
        ("surfref", "sust.b.1d.b32.trap [NAME, {0}], %r1;"),
    ],
)
def test_references_in_a_kernel(launch, chip, kind, access):
    def with_references(count, status=0):
        names = [f"t{index}" for index in range(count)]
        accesses = "".join(access.replace("NAME", name) for name in names)
        variables = "".join(f".global .{kind} {name};" for name in [*names, "unused"])
        body = ".reg .pred %p; mov.u32 %r1, %tid.x; setp.eq.u32 %p, %r1, 0; @%p ret;"
        return launch(body=body + accesses, variables=variables, status=status)

    most = LIMITS[chip][kind]
    with_references(most)
    assert f"binds at most {most}" in with_references(most + 1, REFUSED)


def test_barriers_in_a_block(launch):
    launch(body="bar.sync 15;")
    assert "k.ptx:7" in launch(body="bar.sync 16;", status=REFUSED)


def test_registers_in_a_block(launch, chip):
    live = range(1, 58)
    body = "\n".join(
        [
            ".shared .u32 word;",
            *(f"ld.volatile.shared.u32 %r{index}, [word];" for index in live),
            *(f"st.volatile.shared.u32 [word], %r{index};" for index in live),
        ]
    )
    fits = {"g80": 128, "gt200": 256, "gf100": 512, "gk104": 1024}[chip]
    launch(body=body, block=fits)
    if fits < LIMITS[chip]["threads"]:
        assert "--max-registers" in launch(body=body, block=fits + 64, status=REFUSED)
        launch("--max-registers", 32, body=body, block=fits + 64)


def test_registers_in_a_thread(heddle, tmp_path, chip):
    def with_registers(count, status=0):
        (tmp_path / "k.hasm").write_text(f".kernel k\n.registers {count}\nexit\n")
        shape = ["--grid", 1, "--block", 1]
        return heddle("run", "--chip", chip, "--mode", "fast", "k.hasm", *shape, status=status)

    with_registers(LIMITS[chip]["registers"])
    assert "registers" in with_registers(LIMITS[chip]["registers"] + 1, REFUSED).stderr


def test_instructions_in_a_kernel(heddle, tmp_path):
    def with_instructions(count, status=0):
        lines = [".kernel k", "bra last, none", *["nop"] * (count - 2), "last: exit\n"]
        (tmp_path / "k.hasm").write_text("\n".join(lines))
        return heddle("run", "--mode", "fast", "k.hasm", "--grid", 1, "--block", 1, status=status)

    with_instructions(2**21 - 2)
    assert "instructions" in with_instructions(2**21 - 1, REFUSED).stderr


# Each block notes when it started, and stays for 5,000 cycles.
STAY = """\
.kernel k
.param u64 out
.registers {registers}
      s2r.clock r0
      s2r.ctaid_x r1
      lea.shift=2 r2, pt, r1, c[0][0x40], pt
      mov r3, c[0][0x44]
      st.global.b32.a64 [r2], r0
      iadd r0, pt, r0, 5000, pt
stay: s2r.clock r1
      isetp.lt p0, r1, r0, pt
      @p0 bra stay, none
      exit
"""


@pytest.fixture
def resident_blocks(heddle, tmp_path, chip):
    """How many blocks one SM is seen to start before the first has ended."""

    def count(block, registers=4):
        (tmp_path / "one.toml").write_text(f'extends = "{chip}"\nlimits.sms = 1\n')
        (tmp_path / "k.hasm").write_text(STAY.format(registers=registers))
        shape = ["--grid", 17, "--block", block, "--arg", "out:starts:68"]
        heddle("run", "--chip", "one.toml", "--mode", "cycle", "k.hasm", *shape)
        starts = struct.unpack("<17I", (tmp_path / "starts").read_bytes())
        return sum(start < min(starts) + 5000 for start in starts)

    return count


def test_resident_blocks(resident_blocks, chip):
    assert resident_blocks(32) == (16 if chip == "gk104" else 8)


def test_resident_warps(resident_blocks, chip):
    most = {"g80": 24, "gt200": 32, "gf100": 48, "gk104": 64}[chip]
    assert resident_blocks(8 * 32) == most // 8
    assert resident_blocks(8 * 32 + 1) == most // 9


def test_registers_in_an_sm(resident_blocks, chip):
    most = {"g80": 8192, "gt200": 16384, "gf100": 32768, "gk104": 65536}[chip]
    assert resident_blocks(128, 32) == most // (128 * 32)
    assert resident_blocks(128, 33) < most // (128 * 32)
