// What the debugger prints of the chip. Each function throws InputError for what is not there.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "testbench/debugger/inspector.h"

namespace heddle::debugger {

enum class Form : std::uint8_t { kHex, kInt, kFloat, kPointer, kDouble };
inline constexpr std::string_view kFormNames[] = {"hex", "int", "float", "pointer", "double"};
/// How many registers or words of memory a value takes.
inline unsigned words_of(Form form) { return form >= Form::kPointer ? 2 : 1; }

/// The place of a PC, with its instruction and its source text.
void show_place(Inspector& chip, const model::Launch& launch, std::uint32_t pc);
void show_where(Inspector& chip, const WatchedWarp& warp, unsigned lane);
void show_warps(Inspector& chip, const Warps& warps, const WatchedWarp* selected,
                const model::Executed* issuing);
void show_stack(const WatchedWarp& warp);
void show_register(Inspector& chip, const WatchedWarp& warp, unsigned index, Form form);
void show_predicates(const WatchedWarp& warp);
void show_parameters(const model::Launch& launch);
void show_memory(Inspector& chip, Location where, unsigned count, Form form);
void show_translation(Inspector& chip, std::uint64_t root, std::uint64_t address);
void show_channels(Inspector& chip);

std::uint64_t root_of_channel(const Inspector& chip, unsigned channel);

}  // namespace heddle::debugger
