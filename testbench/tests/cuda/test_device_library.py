"""printf, assert and malloc in a kernel that `heddle run` launches itself."""

import pytest


@pytest.fixture
def run(heddle, tmp_path):
    def kernel(body, *options, status=0):
        (tmp_path / "k.cu").write_text(f'extern "C" __global__ void k() {{ {body} }}\n')
        return heddle("run", "k.cu", "--grid", 1, "--block", 2, *options, status=status)

    return kernel


@pytest.mark.parametrize("chip", ["gt200", "gk104"])
def test_a_kernel_prints_from_the_heap(run, chip):
    body = """char* text = (char*)malloc(2); text[0] = 'a' + threadIdx.x; text[1] = 0;
              printf("%s %5.2f\\n", text, threadIdx.x + 0.5); free(text);"""
    assert run(body, "--chip", chip).stdout == "a  0.50\nb  1.50\n"


@pytest.mark.parametrize("index", [-1, 1024])
def test_a_buffer_argument_has_no_neighbours(heddle, tmp_path, index):
    (tmp_path / "k.cu").write_text("__global__ void k(int* a, int* b, int* c, int i) { b[i] = 1; }")
    buffers = [word for name in "abc" for word in ("--arg", f"out:{name}.bin:4096")]
    launch = ("k.cu", "--grid", 1, "--block", 1, *buffers, "--arg", f"s32:{index}")
    assert "not mapped" in heddle("run", "--mode", "fast", *launch, status=3).stderr


def test_a_conversion_that_writes_memory_is_printed_as_it_stands(run):
    assert run('if (threadIdx.x) printf("%n %d %", (int*)8, 5);').stdout == "%n 5 %"
