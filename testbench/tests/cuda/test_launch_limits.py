"""Each limit of a launch, at its value and past it, on one chip of each generation."""

import pytest

TESLA = {
    "threads": 512,
    "block": (512, 512, 64),
    "grid": (65535, 65535, 1),
    "shared": 16384 - 16,  # The launch's own data lies there too.
    "local": 16384,
    "parameters": 256,
}
FERMI = {
    "threads": 1024,
    "block": (1024, 1024, 64),
    "grid": (65535, 65535, 65535),
    "shared": 49152,
    "local": 524288,
    "parameters": 4096,
}
LIMITS = {
    "g80": TESLA,
    "gt200": TESLA,
    "gf100": FERMI,
    "gk104": {**FERMI, "grid": (2**31 - 1, 65535, 65535)},
}
REFUSED, STOPPED = 2, 3

pytestmark = pytest.mark.parametrize("chip", LIMITS)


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
