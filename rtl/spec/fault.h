// Why a launch ended early. Plain C.
#pragma once

#ifndef __KERNEL__
#include <stdint.h>
#endif

enum heddle_fault_kind {
  HEDDLE_FAULT_NONE,
  HEDDLE_FAULT_UNMAPPED,
  HEDDLE_FAULT_READ_ONLY,
  HEDDLE_FAULT_MISALIGNED,
  HEDDLE_FAULT_SHARED_RANGE,
  HEDDLE_FAULT_LOCAL_RANGE,
  HEDDLE_FAULT_CONSTANT_RANGE,
  HEDDLE_FAULT_ADDRESS_SPACE,  // an atomic on local memory
  HEDDLE_FAULT_TEXTURE,        // a bad descriptor, or one that does not fit the instruction
  HEDDLE_FAULT_SURFACE_RANGE,
  HEDDLE_FAULT_ILLEGAL_INSTRUCTION,
  HEDDLE_FAULT_BAD_PC,
  HEDDLE_FAULT_CAPABILITY,     // `detail` is the one needed: 13 for 1.3
  HEDDLE_FAULT_DIVERGED_SYNC,  // `detail` is the lanes named that are on another path
  HEDDLE_FAULT_STACK_OVERFLOW,
  HEDDLE_FAULT_STACK_UNDERFLOW,  // live lanes have nowhere to go: a ret or brk without its opener
  HEDDLE_FAULT_BARRIER,          // a thread count that is no multiple of 32, or is too large
  HEDDLE_FAULT_TRAP,
  HEDDLE_FAULT_ASSERT,
  HEDDLE_FAULT_DEADLOCK,
  HEDDLE_FAULT_CYCLE_LIMIT,
  HEDDLE_FAULT_BAD_LAUNCH,  // the descriptor is past the chip's limits
  HEDDLE_FAULT_ABORTED,     // by the driver
};

struct heddle_fault {
  uint32_t kind;
  uint32_t detail;
  uint64_t address;
  uint32_t pc;
  uint32_t sm;
  uint32_t warp;  // slot in the SM
  uint32_t lane;
  uint32_t block[3];
  uint32_t thread[3];
};
