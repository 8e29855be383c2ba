#define _GNU_SOURCE
#include "client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "rtl/spec/page_table.h"

struct heddle_client {
  int socket;
  char error[256];
  size_t held_bytes;
  char held[sizeof(struct heddle_message) + HEDDLE_MAX_DATA_BYTES];
};

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static void fail(struct heddle_client* client, const char* what, const char* why) {
  if (!client->error[0]) snprintf(client->error, sizeof client->error, "%.150s: %.100s", what, why);
}

/* Sends what is held, with `file` attached unless that is -1. */
static void send_held(struct heddle_client* client, int file) {
  union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
  } control = {.bytes = {0}};
  control.header.cmsg_len = CMSG_LEN(sizeof file);
  control.header.cmsg_level = SOL_SOCKET;
  control.header.cmsg_type = SCM_RIGHTS;
  memcpy(CMSG_DATA(&control.header), &file, sizeof file);

  for (size_t sent = 0; sent < client->held_bytes && !client->error[0];) {
    struct iovec rest = {client->held + sent, client->held_bytes - sent};
    struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
    if (file >= 0 && sent == 0) {
      message.msg_control = &control;
      message.msg_controllen = sizeof control;
    }
    const ssize_t count = sendmsg(client->socket, &message, MSG_NOSIGNAL);
    if (count >= 0) sent += (size_t)count;
    if (count < 0 && errno != EINTR) fail(client, "the model is gone", strerror(errno));
  }
  client->held_bytes = 0;
}

static void hold(struct heddle_client* client, struct heddle_message request, const void* data) {
  const size_t size = sizeof request + request.data_bytes;
  if (client->held_bytes + size > sizeof client->held) heddle_flush(client);
  char* end = client->held + client->held_bytes;
  memcpy(end, &request, sizeof request);
  if (data) memcpy(end + sizeof request, data, request.data_bytes);
  client->held_bytes += size;
}

static void receive(struct heddle_client* client, void* data, size_t size) {
  for (size_t received = 0; received < size && !client->error[0];) {
    const ssize_t count = recv(client->socket, (char*)data + received, size - received, 0);
    if (count > 0) received += (size_t)count;
    if (count == 0) fail(client, "the model is gone", "it closed the connection");
    if (count < 0 && errno != EINTR) fail(client, "the model is gone", strerror(errno));
  }
}

/* Returns the reply's value, or 0 if the connection has failed. */
static uint64_t ask_with(struct heddle_client* client, struct heddle_message request,
                         const void* data, int file) {
  struct heddle_message reply = {0};
  hold(client, request, data);
  send_held(client, file);
  receive(client, &reply, sizeof reply);
  if (reply.type != request.type) {
    char why[100] = "";
    receive(client, why, smaller(reply.data_bytes, sizeof why - 1));
    fail(client, "the model refused", why);
  }
  return client->error[0] ? 0 : reply.value;
}

static uint64_t ask(struct heddle_client* client, struct heddle_message request) {
  return ask_with(client, request, NULL, -1);
}

static struct heddle_client* greet(const char* path, enum heddle_message_type greeting) {
  struct heddle_client* client = calloc(1, sizeof *client);
  if (!client) return NULL;
  client->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (!path) path = getenv(HEDDLE_SOCKET_VARIABLE);
  if (!path) {
    fail(client, "no socket is named", HEDDLE_SOCKET_VARIABLE " is not set");
  } else if (strlen(path) >= sizeof address.sun_path) {
    fail(client, path, strerror(ENAMETOOLONG));
  } else {
    memcpy(address.sun_path, path, strlen(path));
    if (path[0] == '@') address.sun_path[0] = '\0';
    const socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path));
    if (connect(client->socket, (struct sockaddr*)&address, size) != 0) {
      fail(client, path, strerror(errno));
    }
  }
  const struct heddle_message hello = {
      .type = greeting, .address = HEDDLE_PROTOCOL_MAGIC, .value = HEDDLE_PROTOCOL_VERSION};
  ask(client, hello);
  return client;
}

struct heddle_client* heddle_connect(const char* path) {
  return greet(path, HEDDLE_MESSAGE_HELLO);
}

struct heddle_client* heddle_join(const char* path) {
  return greet(path, HEDDLE_MESSAGE_JOIN);
}

int64_t heddle_ask_resource(struct heddle_client* client,
                            const struct heddle_resource_request* request) {
  const struct heddle_message header = {.type = HEDDLE_MESSAGE_RESOURCE,
                                        .data_bytes = sizeof *request};
  const int64_t answer = (int64_t)ask_with(client, header, request, -1);
  return client->error[0] ? -ENOTCONN : answer;
}

void heddle_disconnect(struct heddle_client* client) {
  heddle_flush(client);
  close(client->socket);
  free(client);
}

const char* heddle_error(const struct heddle_client* client) {
  return client->error[0] ? client->error : NULL;
}

void heddle_read(struct heddle_client* client, enum heddle_space space, uint64_t offset, void* data,
                 size_t size) {
  for (size_t done = 0; done < size; done += HEDDLE_MAX_DATA_BYTES) {
    const size_t part = smaller(size - done, HEDDLE_MAX_DATA_BYTES);
    ask(client, (struct heddle_message){HEDDLE_MESSAGE_READ, space, 0, offset + done, part});
    receive(client, (char*)data + done, part);
  }
  if (client->error[0]) memset(data, 0xff, size);
}

void heddle_write(struct heddle_client* client, enum heddle_space space, uint64_t offset,
                  const void* data, size_t size) {
  for (size_t done = 0; done < size; done += HEDDLE_MAX_DATA_BYTES) {
    const uint32_t part = (uint32_t)smaller(size - done, HEDDLE_MAX_DATA_BYTES);
    hold(client, (struct heddle_message){HEDDLE_MESSAGE_WRITE, space, part, offset + done, 0},
         (const char*)data + done);
  }
}

void heddle_flush(struct heddle_client* client) { send_held(client, -1); }

uint32_t heddle_read32(struct heddle_client* client, uint32_t offset) {
  uint32_t value = 0;
  heddle_read(client, HEDDLE_SPACE_BAR0, offset, &value, sizeof value);
  return value;
}

void heddle_write32(struct heddle_client* client, uint32_t offset, uint32_t value) {
  heddle_write(client, HEDDLE_SPACE_BAR0, offset, &value, sizeof value);
  heddle_flush(client);
}

/* Returns a file that now holds the pages, zeroed, or -1. */
static int replace_pages(void* pages, size_t size) {
  const int file = memfd_create("heddle-dma", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (file < 0) return -1;
  if (ftruncate(file, (off_t)size) == 0 && fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0 &&
      mmap(pages, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED) {
    return file;
  }
  close(file);
  return -1;
}

uint64_t heddle_grant(struct heddle_client* client, void* pages, size_t size, int keep) {
  if (((uintptr_t)pages | size) % HEDDLE_PAGE_BYTES != 0) {
    fail(client, "heddle_grant", "the address and the size must be multiples of 4096");
  }
  if (client->error[0]) return 0;
  const int file =
      keep ? open("/proc/thread-self/mem", O_RDWR | O_CLOEXEC) : replace_pages(pages, size);
  if (file < 0) return 0;
  const struct heddle_message request = {
      .type = HEDDLE_MESSAGE_GRANT, .address = keep ? (uintptr_t)pages : 0, .value = size};
  const uint64_t bus_address = ask_with(client, request, NULL, file);
  close(file);
  return bus_address;
}

void heddle_revoke(struct heddle_client* client, uint64_t bus_address) {
  hold(client, (struct heddle_message){.type = HEDDLE_MESSAGE_REVOKE, .address = bus_address},
       NULL);
}

void heddle_work(struct heddle_client* client, int launch, uint32_t copied_bytes) {
  const struct heddle_message request = {
      .type = HEDDLE_MESSAGE_WORK, .address = launch != 0, .value = copied_bytes};
  ask(client, request);
}

enum heddle_wake heddle_wait(struct heddle_client* client, uint64_t timeout_ns) {
  const uint64_t wake =
      ask(client, (struct heddle_message){.type = HEDDLE_MESSAGE_WAIT, .value = timeout_ns});
  return client->error[0] ? HEDDLE_WAKE_IDLE : (enum heddle_wake)wake;
}
