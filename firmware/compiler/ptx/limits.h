#pragma once

#include <cstdint>

// Input past these is refused at once. Each is far above what compilers emit.
namespace heddle::compiler::ptx {

inline constexpr std::uint64_t kMaxFileBytes = 256 << 20;
inline constexpr unsigned kMaxNesting = 200;  // Of scopes, expressions and array dimensions.
inline constexpr std::uint64_t kMaxRegisterRange = 1 << 24;  // N in `.reg .b32 %r<N>`.
inline constexpr std::uint64_t kMaxVariableBytes = std::uint64_t{1} << 32;
inline constexpr std::uint64_t kMaxInitialisedBytes = 256 << 20;  // In the whole module.
inline constexpr std::uint64_t kMaxAlignment = 1 << 20;
inline constexpr std::uint64_t kMaxParameterBytes = 32 << 10;  // Of one function or one call.
inline constexpr std::uint64_t kMaxFrameBytes = 512 << 10;     // Local memory of one function.
inline constexpr std::uint32_t kAllocaBytes = 1024;  // Of one function: CUDA's default stack.

}  // namespace heddle::compiler::ptx
