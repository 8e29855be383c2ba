/* libheddle_client: the bus of a chip that `heddle serve` or `heddle run` offers on a socket.
 *
 * A connection that fails behaves like an unplugged board: reads give all ones and writes are lost.
 * heddle_error() then says why. One thread at a time may use a connection. */
#pragma once

#include <stddef.h>

#include "protocol.h"

#ifdef __cplusplus
extern "C" {
#endif

struct heddle_client;

/* A null path means the one in HEDDLE_SOCKET. Returns null only when out of memory. */
struct heddle_client* heddle_connect(const char* path);
/* The same, for one of several processes that share the chip. The server then runs the privileged
 * half of the driver, which heddle_ask_resource() calls. */
struct heddle_client* heddle_join(const char* path);
int64_t heddle_ask_resource(struct heddle_client* client,
                            const struct heddle_resource_request* request);
/* Ends its work and every grant. When the last client goes, the server resets the chip. */
void heddle_disconnect(struct heddle_client* client);
/* Null while the connection works. */
const char* heddle_error(const struct heddle_client* client);

void heddle_read(struct heddle_client* client, enum heddle_space space, uint64_t offset, void* data,
                 size_t size);
/* Writes keep their order, but are held until the next flush, read, grant or wait. */
void heddle_write(struct heddle_client* client, enum heddle_space space, uint64_t offset,
                  const void* data, size_t size);
void heddle_flush(struct heddle_client* client);
/* One register of BAR0. This write is flushed. */
uint32_t heddle_read32(struct heddle_client* client, uint32_t offset);
void heddle_write32(struct heddle_client* client, uint32_t offset, uint32_t value);

/* Lets the chip reach whole pages of this process, and returns their bus address, or 0. With `keep`
 * they stay as they are. Otherwise they are replaced by zeroed pages that the model shares, which
 * it reaches faster. */
uint64_t heddle_grant(struct heddle_client* client, void* pages, size_t size, int keep);
void heddle_revoke(struct heddle_client* client, uint64_t bus_address);

/* Lets as much simulated time pass as the host takes to prepare a launch, if `launch` is set, and
 * to copy so many bytes, at most HEDDLE_MAX_WORK_BYTES. A driver need not call it. */
void heddle_work(struct heddle_client* client, int launch, uint32_t copied_bytes);

/* Waits for the interrupt, for at most this much simulated time. */
enum heddle_wake heddle_wait(struct heddle_client* client, uint64_t timeout_ns);

#ifdef __cplusplus
}
#endif
