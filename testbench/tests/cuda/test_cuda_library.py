"""libcudart and libcuda as a client without nvcc's help sees them: Python's ctypes."""

import re
import struct
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from conftest import BUILD, ROOT

LIBRARY = BUILD / "lib" / "heddle" / "libcudart.so.13"
PRELUDE = """
from ctypes import *
runtime, driver = CDLL("libcudart.so.13"), CDLL("libcuda.so.1")
class Extent(Structure):
    _fields_ = [(name, c_size_t) for name in "xyz"]
class Format(Structure):
    _fields_ = [(name, c_int) for name in "xyzwf"]
BYTES = Format(8, 0, 0, 0, 1)
def ok(code):
    assert code == 0, code
def made(function, *arguments):
    handle = c_void_p()
    ok(function(byref(handle), *arguments))
    return handle
"""
SCALE = """
.version 6.0
.target sm_30
.address_size 64
.global .u32 factor = 3;
.entry scale(.param .u8 offset, .param .u64 data) {
  .reg .u32 %r<3>;
  .reg .u64 %p;
  ld.param.u64 %p, [data];
  ld.param.u8 %r2, [offset];
  ld.global.u32 %r0, [%p];
  ld.global.u32 %r1, [factor];
  mad.lo.u32 %r0, %r0, %r1, %r2;
  st.global.u32 [%p], %r0;
}
"""
LAYERED, SURFACE, CUBE, GATHER = 1, 2, 4, 8

pytestmark = pytest.mark.usefixtures("nvcc")


@pytest.fixture
def client(heddle):
    def run(script, chip="gk104"):
        text = PRELUDE + textwrap.dedent(script)
        return heddle("run", "--chip", chip, "--mode", "fast", "--", sys.executable, "-Sc", text)

    return run


def exported(library):
    listing = subprocess.run(["nm", "-D", library], check=True, capture_output=True, text=True)
    return set(re.findall(r" [Ti] ((?:__)?cu\w+)", listing.stdout))


def test_every_symbol_of_the_real_runtime_resolves(nvcc):
    real = exported(next(Path(nvcc).resolve().parents[1].glob("lib*/libcudart.so.13")))
    assert len(real) > 400
    assert real - exported(LIBRARY) == set()


def test_the_manual_names_only_functions_that_exist():
    named = set(re.findall(r"`(cu(?:da)?[A-Z]\w+)\(\)`", (ROOT / "docs" / "cuda.md").read_text()))
    assert named
    assert named - {re.sub(r"_v\d$", "", symbol) for symbol in exported(LIBRARY)} == set()


def test_an_unsupported_function_says_its_name_once(client):
    done = client("print(runtime.cudaGraphCreate(), runtime.cudaGraphCreate())")
    assert done.stdout == "801 801\n"
    assert done.stderr.count("cudaGraphCreate is not supported") == 1


@pytest.mark.parametrize("image", ["scale.ptx", "scale.hbin"])
def test_the_driver_api_loads_and_launches(heddle, client, tmp_path, image):
    (tmp_path / "scale.ptx").write_text(SCALE)
    heddle("as", "scale.ptx", "-o", "scale.hbin")
    done = client(f"""
        ok(driver.cuInit(0))
        context = made(driver.cuCtxCreate_v4, None, 0, 0)
        module = made(driver.cuModuleLoadData, open("{image}", "rb").read())
        scale = made(driver.cuModuleGetFunction, module, b"scale")
        data, stream = made(driver.cuMemAlloc_v2, c_size_t(4)), made(driver.cuStreamCreate, 0)
        ok(driver.cuMemsetD32_v2(data, 5, c_size_t(1)))
        offset, value = c_uint8(1), c_uint32(10)
        listed = (c_void_p * 2)(addressof(offset), addressof(data))
        ok(driver.cuLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, stream, listed, None))
        factor = made(driver.cuModuleGetGlobal_v2, None, module, b"factor")
        ok(driver.cuMemcpyHtoD_v2(factor, byref(value), c_size_t(4)))
        packed, size = (c_uint64 * 2)(2, data.value), c_size_t(16)
        extra = (c_void_p * 5)(1, addressof(packed), 2, addressof(size), 0)
        ok(driver.cuLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, stream, None, extra))
        ok(runtime.cudaMemcpy(byref(value), data, c_size_t(4), 2))
        print(value.value, driver.cuModuleGetFunction(byref(scale), module, b"absent"))
        ok(driver.cuModuleUnload(module))
        ok(driver.cuCtxDestroy_v2(context))
    """)
    assert done.stdout == "162 500\n"


def test_an_entry_point_is_the_one_of_the_version_asked_for(client):
    done = client("""
        def entry(name, version, flags=0):
            found = c_void_p()
            ok(driver.cuGetProcAddress_v2(name, byref(found), version, c_uint64(flags), None))
            return found.value
        def address(function):
            return cast(function, c_void_p).value
        print(entry(b"cuMemAlloc", 13000) == address(driver.cuMemAlloc_v2),
              entry(b"cuCtxGetDevice", 12000) == address(driver.cuCtxGetDevice),
              entry(b"cuLaunchKernel", 13000, 2) == address(driver.cuLaunchKernel_ptsz),
              entry(b"cuNothing", 13000))
    """)
    assert done.stdout == "True True True None\n"


def fat_binary(payload, flags=0, plain_bytes=0, header_bytes=64):
    """One entry of PTX."""
    size = len(payload)
    entry = struct.pack("<HHIQI8xI8xQ8xQ", 1, 1, header_bytes, size, size, 75, flags, plain_bytes)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry) + size) + entry + payload


LZ4, ZSTD = 0x2000, 0x8000
BROKEN_MODULES = {
    "ptx": (b".version 6.0\n.target sm_30\nnonsense", "image:3: "),
    "ptx inside": (fat_binary(b".version 6.0\n.target sm_30\nnonsense"), "image:3: "),
    "cut": (fat_binary(b"text")[:-1], "image: a fat binary is damaged: it is cut short"),
    "entry": (fat_binary(b"text", header_bytes=0), "image: a fat binary is damaged: an entry's"),
    "lz4": (fat_binary(b"text", LZ4, 100), "image: a fat binary is damaged: its PTX does not"),
    "zstd": (fat_binary(b"text", ZSTD, 100), "image: a fat binary is damaged: its PTX does not"),
    "huge": (fat_binary(b"text", ZSTD, 1 << 40), "image: a fat binary holds more than 256 MB"),
}


@pytest.mark.parametrize(("image", "cause"), BROKEN_MODULES.values(), ids=BROKEN_MODULES)
def test_a_broken_module_is_refused_with_its_name_and_cause(client, tmp_path, image, cause):
    (tmp_path / "image").write_bytes(image)
    done = client("print(driver.cuModuleLoad(byref(c_void_p()), b'image'))")
    assert done.stdout == "218\n"
    assert cause in done.stderr


def test_a_module_that_is_a_folder_or_too_large_is_refused(client, tmp_path):
    with (tmp_path / "huge").open("wb") as sparse:
        sparse.truncate(1 << 40)
    done = client("for path in b'.', b'huge': print(driver.cuModuleLoad(byref(c_void_p()), path))")
    assert done.stdout == "301\n218\n"
    assert "huge is over the limit" in done.stderr


@pytest.mark.parametrize(
    ("chip", "answers"),
    [("g80", "1 0 16 512 8192 16384 0"), ("gk104", "3 0 8 1024 65536 49152 524288")],
)
def test_attributes_describe_the_chosen_chip(client, chip, answers):
    script = """
        values = [c_int() for _ in range(7)]
        for value, attribute in zip(values, [75, 76, 16, 1, 12, 8, 38]):
            ok(runtime.cudaDeviceGetAttribute(byref(value), attribute, 0))
        print(*(value.value for value in values))
    """
    assert client(script, chip).stdout.strip() == answers


# Each has one side at its limit.
TESLA_ARRAYS = [
    (0, (8192, 0, 0)),
    (0, (65536, 2, 0)),
    (0, (2, 32768, 0)),
    (0, (2048, 2, 2)),
    (0, (2, 2048, 2)),
    (0, (2, 2, 2048)),
    (LAYERED, (8192, 2, 2)),
    (LAYERED, (2, 2, 512)),
]
LATER_ARRAYS = [
    (0, (65536, 0, 0)),
    (0, (65536, 2, 0)),
    (0, (2, 65535, 0)),
    (LAYERED, (16384, 2, 2)),
    (LAYERED, (2, 2, 2048)),
    (GATHER, (16384, 2, 0)),
    (SURFACE, (65536, 2, 0)),
    (SURFACE, (2, 32768, 0)),
]


@pytest.mark.parametrize(
    ("chip", "arrays"),
    [
        ("gt200", TESLA_ARRAYS),
        ("gf100", [*LATER_ARRAYS, (0, (2048, 2, 2)), (0, (2, 2, 2048))]),
        (
            "gk104",
            [*LATER_ARRAYS, (0, (4096, 2, 2)), (SURFACE, (2, 2, 2048)), (CUBE, (16384, 16384, 6))],
        ),
    ],
)
def test_arrays_are_allowed_at_each_limit_and_refused_past_it(client, chip, arrays):
    script = f"""
        for flags, size in {arrays}:
            for sides in size, [side + (side == max(size)) for side in size]:
                array = c_void_p()
                print(runtime.cudaMalloc3DArray(byref(array), byref(BYTES), Extent(*sides), flags))
                ok(runtime.cudaFreeArray(array))
    """
    assert client(script, chip).stdout.split() == ["0", "1"] * len(arrays)


def test_tesla_has_no_cubemaps_gathers_or_surfaces(client):
    script = f"""
        for flags, depth in ({CUBE}, 6), ({GATHER}, 0), ({SURFACE}, 0):
            size = Extent(4, 4, depth)
            print(runtime.cudaMalloc3DArray(byref(c_void_p()), byref(BYTES), size, flags))
    """
    assert client(script, "gt200").stdout.split() == ["1", "1", "1"]


def test_textures_on_linear_memory_are_allowed_at_each_limit_and_refused_past_it(client):
    done = client("""
        class Resource(Structure):
            _fields_ = [("type", c_int), ("memory", c_void_p), ("format", Format),
                        ("sizes", c_size_t * 16)]
        memory, sampling = made(runtime.cudaMalloc, c_size_t(2**27 + 1)), (c_int * 32)()
        for past in 0, 1:
            for kind, sizes in ((2, (2**27 + past,)), (3, (65000 + past, 1, 65024)),
                                (3, (1, 65000 + past, 32))):
                resource = Resource(kind, memory, BYTES, sizes)
                print(runtime.cudaCreateTextureObject(byref(c_uint64()), byref(resource),
                                                      sampling, None))
    """)
    assert done.stdout.split() == ["0"] * 3 + ["1"] * 3


def test_calls_that_name_devices_know_only_the_first(client):
    done = client("""
        data = made(runtime.cudaMalloc, c_size_t(8))
        ok(runtime.cudaMemcpy(data, b"warp", c_size_t(4), 1))
        for device in 0, 1:
            sides = [(0, 0, 0, 0, data.value + offset, 4, 4, 1, device) for offset in (0, 4)]
            print(runtime.cudaSetValidDevices(byref(c_int(device)), 1),
                  runtime.cudaDeviceGetByPCIBusId(byref(c_int()), b"01:0%d.0" % device),
                  runtime.cudaMemcpy3DPeer((c_uint64 * 21)(*sides[0], *sides[1], 4, 1, 1)))
        ok(runtime.cudaMemcpy(back := create_string_buffer(9), data, c_size_t(8), 2))
        print(back.value.decode())
    """)
    assert done.stdout == "0 0 0\n101 101 101\nwarpwarp\n"


def test_a_forked_child_is_refused_and_leaves_the_chip_to_its_parent(client):
    done = client("""
        import os
        data = made(runtime.cudaMalloc, c_size_t(4))
        if os.fork() != 0:
            os.wait()
        print(runtime.cudaMemset(data, 0, c_size_t(4)), runtime.cudaDeviceSynchronize())
    """)
    assert done.stdout == "3 3\n0 0\n"
