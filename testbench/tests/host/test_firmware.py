"""The command processor as the writer of firmware meets it."""

import re

from bring_up import CLIENT, FAST, FIRMWARE, build_firmware


def changed_firmware(old, new):
    source = (FIRMWARE / "main.c").read_text()
    assert source.count(old) == 1
    return source.replace(old, new)


def test_bug_planted_in_the_firmware_changes_the_result(heddle, tmp_path):
    image = build_firmware(
        tmp_path, changed_firmware("command_at(HEDDLE_COMMAND_LAUNCH, address);", "")
    )
    done = heddle("run", "--check", "off", "--firmware", image, "--", CLIENT, "kernel", status=1)
    assert done.stdout == "wrong\n"


def test_firmware_trap_gives_its_pc_and_symbol(heddle, tmp_path):
    source = changed_firmware("command_at(HEDDLE_COMMAND_LAUNCH, address);", "stumble();")
    stumble = "__attribute__((noinline)) void stumble(void) { *(volatile int*)0x20000 = 1; }\n"
    image = build_firmware(tmp_path, stumble + source)
    done = heddle("run", *FAST, "--firmware", image, "--", CLIENT, "kernel", status=1)
    assert "firmware trap BAD_ACCESS at PC 0x" in done.stderr
    assert " in stumble+0x" in done.stderr
    assert "FIRMWARE_TRAP" in done.stdout


def test_wild_jump_in_assembly_gives_the_label_that_it_came_from(heddle, tmp_path):
    code = r".section .start, \"ax\"; .globl start; start: li a0, 0x20000; leap: jr a0"
    image = build_firmware(tmp_path, f'__asm__("{code}");')
    done = heddle("run", *FAST, "--firmware", image, "--", CLIENT, "kernel", status=1)
    assert "BAD_JUMP at PC 0x20000, after a jump from 0x4 in leap+0x0" in done.stderr


def test_firmware_that_loops_for_ever_is_named_and_ends_the_wait(heddle, tmp_path):
    image = build_firmware(tmp_path, changed_firmware("served_last = 0;", "for (;;);"))
    done = heddle("run", *FAST, "--firmware", image, "--", CLIENT, "kernel", status=1)
    assert re.search(r"loops for ever at PC 0x\w+ in main", done.stderr)
    assert "hangs" in done.stdout


def test_core_computes_the_corner_cases_of_rv32im(heddle, tmp_path):
    low = -(2**31)
    cases = [
        ("div", low, -1, low), ("rem", low, -1, 0), ("div", 7, 0, -1), ("divu", 7, 0, -1),
        ("rem", -7, 0, -7), ("remu", 7, 0, 7), ("div", -7, 2, -3), ("rem", -7, 2, -1),
        ("mulh", -1, -1, 0), ("mulhu", -1, -1, -2), ("mulhsu", -1, -1, -1), ("mul", -3, 5, -15),
        ("sra", -8, 33, -4), ("srl", -8, 30, 3), ("sll", 1, 63, low), ("slt", -1, 0, 1),
        ("sltu", -1, 0, 0), ("sub", 0, 1, -1), ("xor", 6, 3, 5),
    ]  # fmt: skip
    checks = "".join(
        f'__asm__("{op} %0, %1, %2" : "=r"(d) : "r"((int){a}), "r"((int){b}));'
        f"if (d != (int){want}) __builtin_trap();"
        for op, a, b, want in cases
    )
    checks += "static volatile signed char byte = -2; if (byte != -2) __builtin_trap();"
    image = build_firmware(
        tmp_path, changed_firmware("int main(void) {", f"int main(void) {{ int d; {checks}")
    )
    assert heddle("run", *FAST, "--firmware", image, "--", CLIENT, "kernel").stdout == "ok\n"


def test_firmware_that_the_core_cannot_run_is_refused(heddle, tmp_path):
    image = build_firmware(tmp_path, (FIRMWARE / "main.c").read_text(), march="rv32imc")
    assert "-march=rv32im" in heddle("run", "--firmware", image, "--", "true", status=2).stderr
    assert "RISC-V" in heddle("run", "--firmware", CLIENT, "--", "true", status=2).stderr
