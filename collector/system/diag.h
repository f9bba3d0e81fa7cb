/*
 * Asks the kernel, as ss does, which TCP and UDP sockets have ever lost anything.
 */
#pragma once

#include <fgtrace/base/cursor.h>
#include <fgtrace/base/vec.h>

/* The counts are since the socket was made. `sent` is 0 before Linux 4.2, and `drops` before 4.7.
 */
struct fg_socket {
	uint32_t inode, sent, retransmits, drops;
	uint16_t port, peer_port;
	bool tcp, listening;
};

struct fg_socket_list {
	struct fg_socket *items;
	size_t len, cap;
};

/*
 * `namespace` is the path of a network namespace, or NULL for the caller's. False if the kernel
 * would not tell, or had not told all by the deadline.
 */
bool fg_list_lossy_sockets(const char *namespace, uint64_t deadline, struct fg_socket_list *list);

enum fg_dump_state {
	FG_DUMP_GOES_ON,
	FG_DUMP_DONE,
	FG_DUMP_FAILED
};

/* Adds the lossy sockets in one datagram of the kernel's answer, which is aligned to 4 bytes. */
enum fg_dump_state fg_read_socket_reply(struct fg_cursor reply, bool tcp,
					struct fg_socket_list *list);
