#pragma once

/// Verilator's library is compiled to print through this.
void heddle_verilated_printf(const char* format, ...);
