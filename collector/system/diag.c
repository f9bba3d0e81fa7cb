#include "diag.h"
#include <fcntl.h>
#include <fgtrace/base/units.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>

/* The kernel's numbers, which its headers do not export. */
#define STATE_TIME_WAIT 6
#define STATE_LISTEN 10

#define LARGEST_REPLY 32768

struct opening {
	const char *namespace;
	int fd;
};

static void *open_socket(void *argument)
{
	struct opening *opening = argument;
	FG_AUTO_CLOSE int space =
		opening->namespace ? open(opening->namespace, O_RDONLY | O_CLOEXEC) : -1;
	if (!opening->namespace || (space >= 0 && setns(space, CLONE_NEWNET) == 0))
		opening->fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	return NULL;
}

/* A socket stays in the namespace where it was made, so only a passing thread need go there. */
static int open_in(const char *namespace)
{
	struct opening opening = { namespace, -1 };
	pthread_t thread;
	if (!namespace)
		open_socket(&opening);
	else if (pthread_create(&thread, NULL, open_socket, &opening) == 0)
		pthread_join(thread, NULL);
	return opening.fd;
}

static uint32_t u32_at(struct fg_cursor body, size_t offset)
{
	fg_cursor_bytes(&body, offset);
	return fg_cursor_u32(&body);
}

static void add_if_lossy(struct fg_cursor message, bool tcp, struct fg_socket_list *list)
{
	const struct inet_diag_msg *head = fg_cursor_bytes(&message, sizeof(*head));
	if (!head)
		return;
	struct fg_socket found = { .inode = head->idiag_inode,
				   .port = ntohs(head->id.idiag_sport),
				   .peer_port = ntohs(head->id.idiag_dport),
				   .tcp = tcp,
				   .listening = tcp && head->idiag_state == STATE_LISTEN };
	while (message.left) {
		uint16_t size = fg_cursor_u16(&message);
		uint16_t type = fg_cursor_u16(&message);
		struct fg_cursor body =
			fg_cursor_part(&message, fg_sub_capped(NLA_ALIGN(size), NLA_HDRLEN));
		if (type == INET_DIAG_INFO && tcp) {
			found.retransmits =
				u32_at(body, offsetof(struct tcp_info, tcpi_total_retrans));
			found.sent = u32_at(body, offsetof(struct tcp_info, tcpi_segs_out));
		}
		/* What a connection drops is mostly duplicates, which are no loss. */
		if (type == INET_DIAG_SKMEMINFO && (!tcp || found.listening))
			found.drops = u32_at(body, SK_MEMINFO_DROPS * sizeof(uint32_t));
	}
	if (found.inode && (found.retransmits || found.drops))
		fg_vec_push(list, found);
}

enum fg_dump_state fg_read_socket_reply(struct fg_cursor reply, bool tcp,
					struct fg_socket_list *list)
{
	for (const struct nlmsghdr *head; (head = fg_cursor_bytes(&reply, sizeof(*head)));) {
		/* Either begins with an error number. */
		if (head->nlmsg_type == NLMSG_DONE || head->nlmsg_type == NLMSG_ERROR)
			return fg_cursor_u32(&reply) ? FG_DUMP_FAILED : FG_DUMP_DONE;
		size_t body = fg_sub_capped(NLMSG_ALIGN(head->nlmsg_len), sizeof(*head));
		add_if_lossy(fg_cursor_part(&reply, body), tcp, list);
	}
	return FG_DUMP_GOES_ON;
}

static bool dump(int fd, uint8_t family, uint8_t protocol, uint64_t deadline,
		 struct fg_socket_list *list)
{
	struct {
		struct nlmsghdr head;
		struct inet_diag_req_v2 body;
	} request = {
		{ sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP },
		{ family, protocol, 1 << (INET_DIAG_INFO - 1) | 1 << (INET_DIAG_SKMEMINFO - 1),
		  .idiag_states = ~(1U << STATE_TIME_WAIT) },
	};
	if (send(fd, &request, sizeof(request), 0) < 0)
		return false;
	FG_AUTO_FREE void *reply = fg_alloc(LARGEST_REPLY, 1);
	while (fg_clock_ns(CLOCK_MONOTONIC) < deadline) {
		ssize_t size = recv(fd, reply, LARGEST_REPLY, MSG_DONTWAIT);
		if (size <= 0)
			return false;
		enum fg_dump_state state = fg_read_socket_reply(fg_cursor_over(reply, (size_t)size),
								protocol == IPPROTO_TCP, list);
		/* IPv6 and udp_diag may well be absent. */
		if (state != FG_DUMP_GOES_ON)
			return state == FG_DUMP_DONE || family != AF_INET ||
			       protocol != IPPROTO_TCP;
	}
	return false;
}

bool fg_list_lossy_sockets(const char *namespace, uint64_t deadline, struct fg_socket_list *list)
{
	FG_AUTO_CLOSE int fd = open_in(namespace);
	return fd >= 0 && dump(fd, AF_INET, IPPROTO_TCP, deadline, list) &&
	       dump(fd, AF_INET6, IPPROTO_TCP, deadline, list) &&
	       dump(fd, AF_INET, IPPROTO_UDP, deadline, list) &&
	       dump(fd, AF_INET6, IPPROTO_UDP, deadline, list);
}
