"""The installed tree works wherever it is put."""

import re
import struct
import subprocess

import pytest
from conftest import BUILD, ROOT, SETTINGS, unsanitized


def output_of(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_the_demo_runs_on_the_rtl_and_writes_a_waveform(prefix, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    launch = ["--grid", "1,1", "--block", "16,8", "--arg", "out:weave.bmp:438"]
    kernel = prefix / "share/heddle/examples/weave.cu"
    output_of(prefix / "bin/heddle", "run", kernel, *launch, "--wave", "weave.vcd", cwd=tmp_path)
    assert (tmp_path / "weave.bmp").read_bytes().startswith(b"BM")
    assert "quiet_o" in (tmp_path / "weave.vcd").read_text()


@unsanitized
def test_a_plugin_runs_in_the_installed_command(prefix, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    kernel = [prefix / "share/heddle/examples/squares.cu", "--grid", "1", "--block", "4"]
    options = ["--arg", "out:out.bin:16", "--plugin", BUILD / "tests/plugins/dram.so"]
    output_of(prefix / "bin/heddle", "run", *kernel, *options, cwd=tmp_path)
    assert struct.unpack("<4I", (tmp_path / "out.bin").read_bytes()) == (1000, 1, 1004, 9)


def test_no_library_is_sought_in_the_working_folder(prefix):
    for folder in (BUILD, prefix):
        dynamic = output_of("readelf", "--dynamic", folder / "bin/heddle")
        for places in re.findall(r"path: \[(.*)\]", dynamic):
            assert all(place.startswith(("/", "$ORIGIN")) for place in places.split(":"))


@unsanitized
def test_no_file_names_the_checkout_or_the_build(prefix):
    if "CMAKE_BUILD_TYPE:STRING=Release" not in SETTINGS:
        pytest.skip("debug information names its sources")
    ours = re.compile(b"|".join(re.escape(bytes(folder) + b"/") for folder in (ROOT, BUILD)))
    files = [path for path in prefix.rglob("*") if path.is_file()]
    assert [path.name for path in files if ours.search(path.read_bytes())] == []


@unsanitized
def test_a_platform_finds_the_package_and_binds_its_own_memory(prefix, tmp_path):
    source = prefix / "share/heddle/examples/platform"
    output_of("cmake", "-S", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    printed = output_of(tmp_path / "my_platform")
    assert "63 squared is 3969" in printed
    assert re.search(r"had read [1-9]\d+ bytes and written [1-9]\d+", printed)


@unsanitized
def test_the_tutorial_driver_builds_against_the_installed_client(prefix, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    heddle, tutorial = prefix / "bin/heddle", prefix / "share/heddle/examples/tutorial"
    parts = [tutorial / "driver.c", tutorial / "main.c", prefix / "lib/heddle/libheddle_client.a"]
    output_of("cc", "-I", prefix / "include/heddle", *parts, "-o", "driver", cwd=tmp_path)
    output_of(heddle, "as", tutorial / "kernels.cu", "-o", "k.hbin", cwd=tmp_path)
    printed = output_of(heddle, "run", "--", "./driver", "k.hbin", "stack 1 4 0 @4 8", cwd=tmp_path)
    assert printed == "21 34 55 89\n"


@unsanitized
def test_a_default_cmake_cuda_project_passes_its_tests_in_parallel(prefix, tmp_path, nvcc):
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.25)
        project(greeting CUDA)
        add_executable(greeting "{ROOT}/testbench/tests/cuda/programs/greeting.cu")
        enable_testing()
        foreach(number RANGE 5)
          add_test(greets_${{number}} greeting)
          set_tests_properties(greets_${{number}} PROPERTIES PASS_REGULAR_EXPRESSION "hello from 7")
        endforeach()""")
    output_of("cmake", "-S", tmp_path, "-B", tmp_path)
    output_of("cmake", "--build", tmp_path)
    run = ["env", f"XDG_CACHE_HOME={tmp_path}", prefix / "bin/heddle", "run", "--"]
    assert "0 tests failed out of 6" in output_of(*run, "ctest", "-j3", cwd=tmp_path)


def test_the_man_page_describes_subcommands_and_their_options(prefix):
    page = (prefix / "share/man/man1/heddle.1").read_text()
    assert ".SH HEDDLE VERIFY ALU" in page
    assert "\\fB\\-\\-max\\-cycles N\\fR" in page


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("occ", "occupancy"),
        ("run --max-c", "--max-cycles"),
        ("run --mode f", "fast"),
        ("run --chip gt", "gt200 gt215"),
        ("run -- ./program --ch", ""),
    ],
)
def test_bash_completes(prefix, typed, offered):
    script = """source "$1/share/bash-completion/completions/heddle"
        COMP_WORDS=(heddle $2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _heddle "$1/bin/heddle"; echo "${COMPREPLY[@]}" """
    assert sorted(output_of("bash", "-c", script, "-", prefix, typed).split()) == offered.split()


def test_doctor_says_what_a_missing_tool_would_unlock(heddle):
    report = heddle("doctor", env={"PATH": "", "CUDA_HOME": "/nonexistent"}).stdout
    assert re.search(r"missing +gtkwave +for heddle wave\n +apt install gtkwave", report)
    assert re.search(r"found +clang", heddle("doctor").stdout)
