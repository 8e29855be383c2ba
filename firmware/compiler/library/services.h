// The memory that the device library shares with the loader. It is compiled for both sides, and so
// includes nothing.
#pragma once

namespace heddle::services {

/// Records follow this header, each at a multiple of four bytes.
struct Output {
  /// Added to the capacity by a driver that empties a full buffer. Threads then wait for room.
  static constexpr unsigned kDrained = 1;

  unsigned capacity_bytes;
  unsigned used_bytes;  ///< May pass the capacity.
  unsigned lost_records;
};

enum class RecordKind : unsigned {
  kUnfinished,
  kPrintf,
  kAssertion,
  kFull,  ///< In place of the first record that did not fit, if the buffer is drained.
};

/// Items follow: a printf's format and arguments, or an assertion's file, line, function, block,
/// thread and text.
struct Record {
  unsigned size_bytes;  ///< With this header.
  RecordKind kind;      ///< Written last.
};

/// An item is one of these and then its bytes, unaligned. A string ends with a zero.
enum class Item : char { kEnd, kWord, kLong, kString, kNullString };

/// A bitmap of the granules in use follows this header.
struct Heap {
  unsigned long long first_granule;
  unsigned granules;
  unsigned cursor;  ///< Where the next search starts, modulo `granules`.
};

inline constexpr unsigned kGranuleBytes = 32;

/// As in rtl/spec/journal.h.
inline constexpr unsigned long long kAllocatedMark = 0xa110c8ULL << 40,
                                    kFreedMark = 0xf4eed0ULL << 40;

}  // namespace heddle::services
