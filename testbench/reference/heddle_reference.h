// What Heddle's arithmetic instructions compute, and hard cases for them, for benches other than
// ours. heddle_reference_pkg.sv imports these functions through DPI-C, and the Python module
// heddle_reference through ctypes. They keep no state, and any thread may call them.
//
// An instruction is its 64-bit word. An operand of 32 bits lies in the low half of its value.
// A function that fails returns -1, and heddle_alu_error then says why.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/// A result is made of these.
enum heddle_alu_result { HEDDLE_ALU_LOW_WORD = 1, HEDDLE_ALU_HIGH_WORD = 2, HEDDLE_ALU_PD = 4 };

#pragma GCC visibility push(default)

/// Of this thread's last failure.
const char* heddle_alu_error(void);

/// Reads one line of assembly, such as "ffma.rz r0, r1, r2, r3".
int heddle_alu_assemble(const char* text, unsigned long long* instruction);

/// The text lasts until this thread's next call.
const char* heddle_alu_disassemble(unsigned long long instruction);

/// One lane of any instruction but vote and shfl. `ps` is the predicate register, before the
/// instruction's negation. Returns the heddle_alu_result bits that it has; the others are 0.
int heddle_alu_lane(unsigned long long instruction, unsigned long long a, unsigned long long b,
                    unsigned long long c, unsigned ps, unsigned long long* d, unsigned* pd);

/// The same for all 32 lanes of any arithmetic instruction. `active`, `ps` and `pd` have a bit for
/// each, and only the results of active lanes mean anything.
int heddle_alu_warp(unsigned long long instruction, unsigned active, const unsigned long long* a,
                    const unsigned long long* b, const unsigned long long* c, unsigned ps,
                    unsigned long long* d, unsigned* pd);

/// A random instruction of `block` ("slice", "sfu", "fp64" or "cross_lane"), and hard operands for
/// one lane of it, as `heddle verify alu` makes them. The same seed gives the same case.
int heddle_alu_draw(const char* block, unsigned long long seed, unsigned long long* instruction,
                    unsigned long long* a, unsigned long long* b, unsigned long long* c,
                    unsigned* ps);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
