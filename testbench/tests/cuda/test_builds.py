"""CUDA programs run however they were built and linked."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import HEDDLE, unsanitized

PROGRAMS = Path(__file__).parent / "programs"
RUN = ("run", "--mode", "fast", "--quiet")
HELLO = "hello from 7\n"


@pytest.fixture(scope="module")
def libraries(nvcc):
    return Path(nvcc).resolve().parents[1] / "lib64"


@pytest.fixture(scope="module")
def link(nvcc, tmp_path_factory):
    """Links the greeting, which is compiled once and with no option for the device."""
    folder = tmp_path_factory.mktemp("builds")
    compile_it = [nvcc, "-Xcompiler", "-fPIC", "-c", PROGRAMS / "greeting.cu"]
    subprocess.run(compile_it, cwd=folder, check=True)

    def linked(name, *flags):
        command = [nvcc, "--no-device-link", "greeting.o", *flags, "-o", name]
        subprocess.run(command, cwd=folder, check=True)
        return folder / name

    return linked


@pytest.mark.parametrize("flags", [(), ("-Xlinker", "--gc-sections", "-Xcompiler", "-no-pie")])
def test_the_static_runtime_is_redirected_and_no_file_changes(heddle, link, flags):
    program = link("static", *flags)
    before = program.read_bytes()
    for launcher in ([], ["env"]):
        done = heddle(*RUN, "--", *launcher, program)
        assert (done.stdout, done.stderr) == (HELLO, "")
    assert program.read_bytes() == before


def test_a_library_with_the_static_runtime_is_redirected_when_it_is_opened(heddle, link):
    script = f"import ctypes; exit(ctypes.CDLL({str(link('greeting.so', '-shared'))!r}).main())"
    assert heddle(*RUN, "--", sys.executable, "-c", script).stdout == HELLO


@unsanitized
def test_a_program_under_thread_sanitizer_runs(heddle, link):
    program = link("checked", "--cudart", "shared", "-Xcompiler", "-fsanitize=thread")
    assert heddle(*RUN, "--", program).stdout == HELLO


def test_a_stripped_static_program_is_told_the_cure(heddle, link):
    program = link("stripped", "-Xlinker", "-s")
    assert "--cudart shared" in heddle(*RUN, "--", program, status=2).stderr
    assert "--cudart shared" in heddle(*RUN, "--", "env", program, status=1).stderr


def test_a_program_without_ptx_is_told_the_cure(heddle, nvcc, tmp_path):
    flags = ["-gencode", "arch=compute_75,code=sm_75"]
    subprocess.run([nvcc, *flags, PROGRAMS / "greeting.cu"], cwd=tmp_path, check=True)
    assert "-arch=compute_75" in heddle(*RUN, "--", "./a.out", status=2).stderr


def test_a_cubin_loads_only_with_the_ptx_that_lineinfo_keeps(heddle, nvcc, tmp_path):
    script = """if True:
        from ctypes import *
        cuda, module, kernel = CDLL("libcuda.so.1"), c_void_p(), c_void_p()
        CDLL("libcudart.so.13").cudaSetDevice(0)
        assert cuda.cuModuleLoad(byref(module), b"greeting.cubin") == 0
        cuda.cuModuleGetFunction(byref(kernel), module, b"_Z5greeti")
        cuda.cuLaunchKernel(kernel, *[1] * 6, 0, None, byref(pointer(c_int(7))), None)
        cuda.cuCtxSynchronize()"""
    for flags, status, printed in ([], 1, ""), (["-lineinfo"], 0, HELLO):
        subprocess.run([nvcc, "-cubin", *flags, PROGRAMS / "greeting.cu"], cwd=tmp_path, check=True)
        assert heddle(*RUN, "--", sys.executable, "-c", script, status=status).stdout == printed


def test_neither_a_run_path_nor_a_full_path_leads_to_nvidias_runtime(heddle, link, libraries):
    run_path = ["-Xlinker", f"--disable-new-dtags,-rpath,{libraries}"]
    assert heddle(*RUN, "--", link("rpath", "--cudart", "shared", *run_path)).stdout == HELLO
    script = f"import ctypes; exit(ctypes.CDLL('{libraries}/libcudart.so.13').cudaSetDevice(0))"
    heddle(*RUN, "--", sys.executable, "-c", script)


@unsanitized
def test_a_library_with_much_static_thread_storage_still_loads(heddle, nvcc, tmp_path):
    source = "__thread char big[100000]; int last(void) { return big[99999] + 7; }"
    (tmp_path / "big.c").write_text(source)
    (tmp_path / "main.c").write_text("int last(void); int main(int n) { return last() + n; }")
    for words in ("-shared -fPIC -ftls-model=initial-exec big.c -o big.so", "-w main.c ./big.so"):
        subprocess.run(["cc", *words.split()], cwd=tmp_path, check=True)
    heddle(*RUN, "--", "./a.out", "word", status=9)


def test_attach_puts_a_default_build_on_a_servers_chip(heddle, link, tmp_path):
    command = [HEDDLE, "serve", "--mode", "fast", "--quiet", "--socket", "s"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            both = f"cd /; {link('served')} & {link('other')}; wait"
            assert heddle("attach", "s", "--", "sh", "-c", both).stdout == 2 * HELLO
        finally:
            server.terminate()


def test_cuda_12_gets_its_own_structures_from_the_same_device(heddle, nvcc):
    script = """if True:
        from ctypes import *
        old, new, pointer = CDLL("libcudart.so.12"), CDLL("libcudart.so.13"), c_void_p()
        properties, attributes = (c_int * 259)(*[-1] * 259), (c_int * 7)(*[-1] * 7)
        assert old.cudaGetDeviceProperties_v2(properties, 0) == 0
        print(*(properties[offset // 4] for offset in (348, 360, 388, 608, 712, 1032)))
        assert new.cudaMallocManaged(byref(pointer), c_size_t(4), 1) == 0
        assert old.cudaPointerGetAttributes(attributes, pointer) == 0
        assert old.cudaMemPrefetchAsync(pointer, c_size_t(4), -1, None) == 0
        print(attributes[0], attributes[6], old.cudaThreadSynchronize(), old.cudaFree(pointer))"""
    # clockRate, major, multiProcessorCount, memoryClockRate, maxBlocksPerMultiProcessor, the end.
    printed = "1006000 3 8 3004000 16 -1\n3 -1 0 0\n"
    assert heddle(*RUN, "--", sys.executable, "-c", script).stdout == printed


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_a_program_built_with_cuda_12_runs(heddle, tmp_path, runtime):
    nvcc = shutil.which(os.environ.get("NVCC12", "")) or pytest.skip("NVCC12 names no compiler")
    subprocess.run([nvcc, "--cudart", runtime, PROGRAMS / "greeting.cu"], cwd=tmp_path, check=True)
    assert heddle(*RUN, "--", "./a.out").stdout == HELLO


def test_queries_report_the_capability_asked_for_and_the_chips_limits(heddle, nvcc):
    script = """if True:
        from ctypes import *
        for attribute in (75, 76, 1):  # major, minor, threads in a block
            value = c_int()
            CDLL("libcudart.so.13").cudaDeviceGetAttribute(byref(value), attribute, 0)
            print(value.value)"""
    program = ["--chip", "gt200", "--", sys.executable, "-c", script]
    assert heddle(*RUN, *program).stdout.split() == ["1", "3", "512"]
    assert heddle(*RUN, "--capability", "8.6", *program).stdout.split() == ["8", "6", "512"]
    assert "7.5" in heddle(*RUN, "--capability", "86", *program, status=2).stderr


def test_cubins_from_nvrtc_and_nvjitlink_run_with_no_option(heddle, nvcc, libraries, tmp_path):
    if not (libraries / "libnvJitLink.so").exists():
        pytest.skip("the toolkit lacks nvJitLink")
    flags = ["-lnvrtc", "-lnvJitLink", "-lcuda", f"-L{libraries}/stubs", "--cudart", "none"]
    flags += ["-Xlinker", f"-rpath,{libraries}"]
    subprocess.run([nvcc, PROGRAMS / "compiles_itself.cpp", *flags], cwd=tmp_path, check=True)
    done = heddle(*RUN, "--", "./a.out")
    assert (done.stdout, done.stderr) == ("sm_75\nwhole 42\nlinked 43\noptimised 44\n", "")
