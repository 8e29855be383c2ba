/* Jumps into Heddle's CUDA library, which is loaded when the first of them is taken. */
#pragma once

/* A function's start has room for one, as functions are 16 bytes apart. */
enum { kJumpBytes = 13 };

/* The jump works from any address. `library` must last. */
void write_jump(unsigned char* code, const char* library, const char* function);
