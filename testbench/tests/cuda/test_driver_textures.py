"""The driver API's arrays and objects, and the references by which old PTX names them."""

import sys

import pytest

PRELUDE = '''
from ctypes import *
driver = CDLL("libcuda.so.1")
def call(name, *arguments):
    assert (code := getattr(driver, name)(*arguments)) == 0, (name, code)
def made(name, *arguments):
    call(name, byref(handle := c_void_p()), *arguments)
    return handle
call("cuInit", 0)
call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
module = made("cuModuleLoadData", b"""HEADER
.entry line(.param .u64 out) { .reg .u64 %o; .reg .s32 %i; .reg .f32 %f<4>;
  ld.param.u64 %o, [out]; mov.s32 %i, 5;
  tex.1d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [image, {%i, %i, %i, %i}]; st.global.f32 [%o], %f0; }
.entry plane(.param .u64 out) { .reg .u64 %o; .reg .f32 %x, %y, %f<4>;
  ld.param.u64 %o, [out]; mov.f32 %x, 1.25; mov.f32 %y, 0.75;
  tex.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [image, {%x, %y, %y, %y}]; st.global.f32 [%o], %f0; }
.entry volume(.param .u64 out, .param .u64 object) { .reg .u64 %o, %t; .reg .f32 %x, %f<4>;
  ld.param.u64 %o, [out]; ld.param.u64 %t, [object]; mov.f32 %x, 1.5;
  tex.3d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [%t, {%x, %x, %x, %x}]; st.global.f32 [%o], %f0; }
.entry surface(.param .u64 out, .param .u64 object) { .reg .u64 %o, %s; .reg .b32 %r;
  ld.param.u64 %o, [out]; ld.param.u64 %s, [object];
  suld.b.3d.b32.trap %r, [%s, {8, 0, 1, 0}]; st.global.b32 [%o], %r; }""")
image, out = made("cuModuleGetTexRef", module, b"image"), made("cuMemAlloc_v2", c_size_t(4))
texels = made("cuMemAlloc_v2", c_size_t(1024))
call("cuMemcpyHtoD_v2", texels, (c_float * 256)(*range(256)), c_size_t(1024))
def fetch(kernel, *more):
    function = made("cuModuleGetFunction", module, kernel)
    arguments = (c_void_p * 2)(*map(addressof, [out, *more]))
    call("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, None, arguments, None)
    call("cuMemcpyDtoH_v2", byref(result := c_float()), out, c_size_t(4))
    print(round(result.value, 4))
FLOAT, BYTE, WRAP, LINEAR, NORMALIZED = 0x20, 1, 0, 1, 2
class Shape(Structure):
    _fields_ = [("x", c_size_t), ("y", c_size_t), ("format", c_int), ("channels", c_uint)]
'''
REFERENCES = """
call("cuTexRefSetAddress_v2", None, image, texels, c_size_t(1024))
call("cuTexRefSetFormat", image, FLOAT, 1)
fetch(b"line")
call("cuTexRefSetFormat", image, FLOAT, 4)
fetch(b"line")
call("cuTexRefSetFormat", image, BYTE, 2)
call("cuTexRefSetFlags", image, 0)
fetch(b"line")
call("cuMemsetD8_v2", texels, 51, c_size_t(16))
fetch(b"line")
call("cuMemcpyHtoD_v2", texels, (c_float * 4)(*range(4)), c_size_t(16))

call("cuTexRefSetFormat", image, FLOAT, 1)
call("cuTexRefSetAddress2D_v3", image, byref(Shape(8, 2, FLOAT, 1)), texels, c_size_t(512))
fetch(b"plane")
call("cuTexRefSetFilterMode", image, LINEAR)
fetch(b"plane")
call("cuTexRefSetFlags", image, NORMALIZED)
call("cuTexRefSetAddressMode", image, 0, WRAP)
fetch(b"plane")
print(driver.cuModuleGetTexRef(byref(c_void_p()), module, b"missing"))
"""
# Structures are written as their 64-bit words.
ARRAYS = """
def words(*values):
    return (c_uint64 * 32)(*values)
DEVICE, ARRAY, SURFACE_ACCESS = 2, 3, 2
plane = made("cuArrayCreate_v2", byref(Shape(4, 2, FLOAT, 1)))
source, target = [8, 1, DEVICE, 0, texels.value, 0, 64], [0, 0, ARRAY, 0, 0, plane.value, 0]
call("cuMemcpy2D_v2", words(*source, *target, 16, 2))
call("cuTexRefSetArray", image, plane, 1)
fetch(b"plane")
call("cuArrayDestroy", plane)

box = made("cuArray3DCreate_v2", words(4, 2, 2, FLOAT | 1 << 32, SURFACE_ACCESS))
source = [0, 0, 1, 0, DEVICE, 0, texels.value, 0, 0, 32, 3]
target = [0, 0, 0, 0, ARRAY, 0, 0, box.value, 0, 0, 0]
call("cuMemcpy3D_v2", words(*source, *target, 16, 2, 2))
fetch(b"volume", texture := made("cuTexObjectCreate", words(0, box.value), words(), None))
fetch(b"surface", surface := made("cuSurfObjectCreate", words(0, box.value)))
call("cuTexObjectDestroy", texture)
call("cuSurfObjectDestroy", surface)

row = made("cuArrayCreate_v2", byref(Shape(8, 0, BYTE, 1)))
call("cuMemcpyHtoA_v2", row, c_size_t(2), b"warp", c_size_t(4))
call("cuMemcpyAtoH_v2", back := create_string_buffer(4), row, c_size_t(3), c_size_t(3))
print(back.value.decode())
other = made("cuArrayCreate_v2", byref(Shape(8, 0, BYTE, 1)))
call("cuMemcpyAtoA_v2", other, c_size_t(1), row, c_size_t(2), c_size_t(4))
call("cuMemcpyAtoD_v2", out, other, c_size_t(1), c_size_t(3))
call("cuMemcpyDtoA_v2", row, c_size_t(5), out, c_size_t(3))
call("cuMemcpyAtoH_v2", back, row, c_size_t(5), c_size_t(3))
print(back.value.decode())
"""
SURFACE_REFERENCES = '''
module = made("cuModuleLoadData", b""".version 3.1 .target sm_30 .address_size 64
.global .surfref canvas;
.entry bump(.param .u64 out) { .reg .u64 %o; .reg .f32 %f; ld.param.u64 %o, [out];
  suld.b.1d.b32.trap %f, [canvas, {4}]; add.f32 %f, %f, 1.0;
  sust.b.1d.b32.trap [canvas, {4}], %f; st.global.f32 [%o], %f; }""")
canvas = made("cuModuleGetSurfRef", module, b"canvas")
def row(value, flags=2):
    array = made("cuArray3DCreate_v2", (c_uint64 * 5)(2, 0, 0, FLOAT | 1 << 32, flags))
    call("cuMemcpyHtoA_v2", array, c_size_t(0), (c_float * 2)(0, value), c_size_t(8))
    return array
print(driver.cuSurfRefGetArray(byref(c_void_p()), canvas))
first, second = row(10), row(20)
for array in first, second, first:
    call("cuSurfRefSetArray", canvas, array, 0)
    assert made("cuSurfRefGetArray", canvas).value == array.value
    fetch(b"bump")
print(driver.cuSurfRefSetArray(canvas, row(30, flags=0), 0))
print(driver.cuModuleGetSurfRef(byref(c_void_p()), module, b"missing"))
print(driver.cuModuleGetTexRef(byref(c_void_p()), module, b"canvas"))
'''
HEADERS = {
    "texref": ".version 3.1 .target sm_30 .address_size 64 .global .texref image;",
    "tex": ".version 1.4 .target sm_13 .tex .u64 image;",
}
# What an H200 printed, with the first header.
ON_SILICON = ["5.0", "20.0", "0.0", "0.2", "1.0", "32.75", "129.5", "500"]


pytestmark = pytest.mark.usefixtures("nvcc")


def printed(heddle, script, declaration="texref", chip="gk104"):
    text = PRELUDE.replace("HEADER", HEADERS[declaration]) + script
    done = heddle("run", "--chip", chip, "--mode", "fast", "--", sys.executable, "-Sc", text)
    return done.stdout.split()


@pytest.mark.parametrize(("declaration", "chip"), [("texref", "gk104"), ("tex", "g80")])
def test_each_launch_fetches_as_the_reference_was_last_set(heddle, declaration, chip):
    assert printed(heddle, REFERENCES, declaration, chip) == ON_SILICON


def test_a_surface_reference_reads_and_writes_the_array_that_was_last_set(heddle):
    """An H200 printed the same."""
    assert printed(heddle, SURFACE_REFERENCES) == ["1", "11.0", "21.0", "12.0", "1", "500", "500"]


def test_arrays_hold_what_was_copied_for_references_textures_and_surfaces(heddle):
    """Each texel's value is its index in the memory that it came from."""
    indices = [16 + 2 + 1, 2 * 24 + 8 + 1, 2 * 24 + 2]
    assert printed(heddle, ARRAYS) == [*(f"{index}.0" for index in indices), "arp", "war"]
