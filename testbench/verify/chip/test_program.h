#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::verify {

/// A .hasm kernel whose one parameter points at zeroed memory, and how to launch it. That is said
/// by a comment in which every item may be left out:
///
///   // verify: grid=2,1,1 block=64,1,1 bytes=65536 sms=1 reset_after=0 may_fault=0 stalls=1
struct TestProgram {
  struct Launch {
    std::array<std::uint32_t, 3> grid{1, 1, 1}, block{32, 1, 1};
    std::uint32_t bytes = 65536;
    std::uint32_t sms = 0;          ///< The chip is cut down to so many; 0 keeps all.
    std::uint32_t reset_after = 0;  ///< If not 0, a first try is reset after so many instructions.
    std::uint32_t may_fault = 0;
    std::uint32_t stalls = 0;        ///< If not 0, results of arithmetic are refused at random.
    std::uint32_t other_policy = 0;  ///< If not 0, the issue policy is not the chip's own.

    std::string comment() const;
  };

  std::string name, text;

  /// Throws InputError.
  Launch launch() const;
};

/// Comments that tell the shrinker of a line which keeps the program free of races and of unwritten
/// registers, and of one that goes only with the line before it.
inline constexpr std::string_view kKeepMark = " // keep", kJoinedMark = " // and";

/// The texture and the surface that every test may use. The surface is the test's memory, as one
/// row.
inline constexpr std::uint32_t kTextureHandle = 0, kSurfaceHandle = 1;
inline constexpr std::uint32_t kTextureSide = 8;

}  // namespace heddle::verify
