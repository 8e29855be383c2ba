/* The packets that a driver writes to a channel's ring and the firmware parses. Plain C.
 * Fields are little-endian, addresses are virtual, and a packet may wrap round the ring's end. */
#pragma once

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>
#endif

#define HEDDLE_PACKET_ALIGNMENT 8u
#define HEDDLE_MAX_PACKET_BYTES 1024u

/* No opcode is 0, so that a ring that was never written is a malformed packet. */
enum heddle_opcode {
  HEDDLE_PACKET_NOP = 1,
  HEDDLE_PACKET_WRITE,
  HEDDLE_PACKET_COPY,
  HEDDLE_PACKET_FILL,
  HEDDLE_PACKET_LAUNCH,
  HEDDLE_PACKET_RELEASE,
  HEDDLE_PACKET_ACQUIRE,
  HEDDLE_PACKET_TIMESTAMP,
};

struct heddle_packet_header {
  uint16_t opcode;
  uint16_t size_bytes; /* of the whole packet */
  uint32_t argument;
};

/* WRITE: `argument` bytes follow, padded to the alignment, and are stored at the address.
 * LAUNCH: the address is that of a launch descriptor (launch.h).
 * TIMESTAMP: the chip's time in nanoseconds is stored at the address, in 64 bits. */
struct heddle_address_packet {
  struct heddle_packet_header header;
  uint64_t address;
};

/* RELEASE stores the value. ACQUIRE holds the channel until the word at the address passes a test.
 */
struct heddle_semaphore_packet {
  struct heddle_packet_header header;
  uint64_t address;
  uint64_t value;
};

/* In RELEASE's argument: raise the FENCE interrupt once the value is stored. */
#define HEDDLE_RELEASE_INTERRUPT 1u

/* ACQUIRE's argument: what the word must be. */
enum heddle_acquire_test {
  HEDDLE_ACQUIRE_AT_LEAST,   /* at least the value */
  HEDDLE_ACQUIRE_NOT_BEHIND, /* the same for a counter that wraps: word - value is not negative */
  HEDDLE_ACQUIRE_EQUAL,
  HEDDLE_ACQUIRE_ANY_SET,   /* word & value is not 0 */
  HEDDLE_ACQUIRE_ANY_CLEAR, /* ~(word | value) is not 0 */
};
/* Added to the test: the word and the value have 32 bits, and not 64. */
#define HEDDLE_ACQUIRE_32_BITS 8u

struct heddle_region {
  uint64_t address;
  uint64_t row_pitch;
  uint64_t slice_pitch;
};

/* COPY, or FILL, which repeats the four bytes of `argument` along each row and ignores `from`. */
struct heddle_copy_packet {
  struct heddle_packet_header header;
  struct heddle_region to;
  struct heddle_region from;
  uint64_t row_bytes;
  uint32_t rows;
  uint32_t slices;
};
