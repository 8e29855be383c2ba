// Why a launch ended early. Plain C.
#pragma once

#ifndef __KERNEL__
#include <stdint.h>
#endif

#include "rtl/spec/registers.h"

// The CHANNEL_FAULT registers. `kind` is a heddle_fault_kind.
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
