"""PTX of the chips' own time names its textures, and the driver API binds them."""

import sys

import pytest

CLIENT = '''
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
  tex.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [image, {%x, %y, %y, %y}]; st.global.f32 [%o], %f0; }""")
image, out = made("cuModuleGetTexRef", module, b"image"), made("cuMemAlloc_v2", c_size_t(4))
texels = made("cuMemAlloc_v2", c_size_t(1024))
call("cuMemcpyHtoD_v2", texels, (c_float * 256)(*range(256)), c_size_t(1024))
def fetch(kernel):
    function = made("cuModuleGetFunction", module, kernel)
    call("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, None, pointer(pointer(out)), None)
    call("cuMemcpyDtoH_v2", byref(result := c_float()), out, c_size_t(4))
    print(round(result.value, 4))
FLOAT, BYTE, WRAP, LINEAR, NORMALIZED = 0x20, 1, 0, 1, 2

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

class Shape(Structure):
    _fields_ = [("x", c_size_t), ("y", c_size_t), ("format", c_int), ("channels", c_uint)]
call("cuTexRefSetFormat", image, FLOAT, 1)
call("cuTexRefSetAddress2D_v3", image, byref(Shape(8, 2, FLOAT, 1)), texels, c_size_t(512))
fetch(b"plane")
call("cuTexRefSetFilterMode", image, LINEAR)
fetch(b"plane")
call("cuTexRefSetFlags", image, NORMALIZED)
call("cuTexRefSetAddressMode", image, 0, WRAP)
fetch(b"plane")
print(driver.cuModuleGetTexRef(byref(c_void_p()), module, b"missing"))
'''
HEADERS = {
    "texref": ".version 3.1 .target sm_30 .address_size 64 .global .texref image;",
    "tex": ".version 1.4 .target sm_13 .tex .u64 image;",
}
# What an H200 printed, with the first header.
ON_SILICON = ["5.0", "20.0", "0.0", "0.2", "1.0", "32.75", "129.5", "500"]


@pytest.mark.usefixtures("nvcc")
@pytest.mark.parametrize(("declaration", "chip"), [("texref", "gk104"), ("tex", "g80")])
def test_each_launch_fetches_as_the_reference_was_last_set(heddle, declaration, chip):
    script = CLIENT.replace("HEADER", HEADERS[declaration])
    done = heddle("run", "--chip", chip, "--mode", "fast", "--", sys.executable, "-Sc", script)
    assert done.stdout.split() == ON_SILICON
