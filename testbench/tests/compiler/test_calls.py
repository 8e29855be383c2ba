"""Functions that stay calls: recursive ones, and those reached through pointers."""

import pytest
from kernel_bench import LANES, WORD, module

FIBONACCI = """.func (.reg .b32 result) fib(.reg .b32 n) {
  .reg .b32 %a, %b; .reg .pred %small, %odd;
  mov.u32 result, n;
  setp.lt.u32 %small, n, 2; @%small ret;
  and.b32 %a, n, 1; setp.ne.u32 %odd, %a, 0;
  sub.u32 %a, n, 1; call (%a), fib, (%a);
  sub.u32 %b, n, 2; call (%b), fib, (%b);
  add.u32 result, %a, %b;
  @%odd add.u32 result, result, 1;
  ret;
}"""


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2) + n % 2


@pytest.mark.parametrize("chip", ["g80", "gk104"])
def test_registers_and_predicates_live_through_divergent_recursion(bench, chip):
    text = module(
        "and.b32 %r1, %t, 7; call (%r0), fib, (%r1); st.global.u32 [%out], %r0;", FIBONACCI
    )
    assert bench.run(text, "--chip", chip) == [fib(thread % 8) for thread in range(LANES)]


def test_recursion_past_the_stack_limit_faults(bench):
    text = module("call (%r0), fib, (100000); st.global.u32 [%out], %r0;", FIBONACCI)
    assert "stack overflow" in bench.launch(text, status=3).stderr


@pytest.mark.parametrize("cap", [10, 63])
@pytest.mark.parametrize("words", [3, 7, 8, 20])
def test_arguments_and_results_arrive_in_registers_and_past_them(bench, words, cap):
    """Each level passes its words on rotated by one, which no order of plain copies does."""
    every = range(words - 1)
    load = "".join(f"ld.param.u32 %v{i}, [given+{4 * i}];" for i in range(words))
    function = f""".func (.param .align 4 .b8 back[{4 * words}])
      turn(.param .align 4 .b8 given[{4 * words}]) {{
      .reg .b32 %v<{words}>; .reg .pred %p;
      {load}
      setp.eq.u32 %p, %v{words - 1}, 0; @%p bra done;
      sub.u32 %v{words - 1}, %v{words - 1}, 1;
      {{ .param .align 4 .b8 sent[{4 * words}]; .param .align 4 .b8 got[{4 * words}];
      {"".join(f"st.param.u32 [sent+{4 * i}], %v{(i + 1) % (words - 1)};" for i in every)}
      st.param.u32 [sent+{4 * words - 4}], %v{words - 1};
      call (got), turn, (sent);
      {load.replace("given", "got")} }}
      done: {"".join(f"st.param.u32 [back+{4 * i}], %v{i};" for i in range(words))}
      ret;
    }}"""
    keep = "ld.param.u32 %r0, [got+{0}]; st.global.u32 [%out+{0}], %r0;"
    body = f"""{{ .param .align 4 .b8 sent[{4 * words}]; .param .align 4 .b8 got[{4 * words}];
      {"".join(f"st.param.u32 [sent+{4 * i}], {100 + i};" for i in every)}
      and.b32 %r0, %t, 3; st.param.u32 [sent+{4 * words - 4}], %r0;
      call (got), turn, (sent);
      {"".join(keep.format(4 * i) for i in every)} }}"""
    expected = [
        (*(100 + (i + thread % 4) % (words - 1) for i in every), 0) for thread in range(LANES)
    ]
    assert bench.run(module(body, function), "--max-registers", cap, words=words) == expected


POINTERS = """.func (.param .b32 y) twice(.param .b32 x) {
  .reg .b32 %r; ld.param.u32 %r, [x]; add.u32 %r, %r, %r; st.param.u32 [y], %r; ret; }
.func (.param .b32 y) invert(.param .b32 x) {
  .reg .b32 %r; ld.param.u32 %r, [x]; not.b32 %r, %r; st.param.u32 [y], %r; ret; }
.global .u64 table[2] = {twice, invert};"""
CALL = """{ .param .b32 x; .param .b32 y; st.param.u32 [x], %t;
  shape: .callprototype (.param .b32 _) _ (.param .b32 _);
  call (y), %d1, (x), shape; ld.param.u32 %r0, [y]; } st.global.u32 [%out], %r0;"""


def test_each_lane_calls_its_own_pointer(bench):
    body = """and.b32 %r1, %t, 1; mov.u64 %d1, table;
              mad.wide.u32 %d1, %r1, 8, %d1; ld.global.u64 %d1, [%d1];"""
    expected = [~thread & WORD if thread % 2 else 2 * thread for thread in range(LANES)]
    assert bench.run(module(body + CALL, POINTERS)) == expected


@pytest.mark.parametrize("pointer", [0, 1 << 20])
def test_a_call_through_a_bad_pointer_faults(bench, pointer):
    text = module(f"mov.u64 %d1, {pointer};" + CALL, POINTERS)
    assert "past the end of the code" in bench.launch(text, status=3).stderr


def test_a_small_function_is_inlined(bench):
    text = module(
        """{ .param .b32 x; .param .b32 y; st.param.u32 [x], 21; call (y), twice, (x);
        ld.param.u32 %r0, [y]; } st.global.u32 [%out], %r0;""",
        POINTERS,
    )
    code = bench.code(text)
    assert "cal" not in code and "0x2a" in code


def test_a_function_that_nothing_defines_is_refused_by_name(bench):
    text = module("call missing, ();", ".extern .func missing();")
    assert (
        "k.ptx:4: function missing is called but not defined" in bench.launch(text, status=2).stderr
    )
