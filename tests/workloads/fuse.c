/*
 * "fuse-server DIRECTORY FILE" mounts a file system in which every name is a copy of FILE, and lets
 * the kernel cache no name or attribute. From SIGUSR1 on it takes requests and answers none.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define FILE_NODE 2
#define LARGEST_READ 131072

struct server {
	int device, file;
	struct {
		struct fuse_in_header header;
		union {
			struct fuse_read_in read;
			char bytes[FUSE_MIN_READ_BUFFER];
		};
	} request;
	union {
		struct fuse_init_out init;
		struct fuse_entry_out entry;
		struct fuse_attr_out attr;
		struct fuse_open_out open;
		char bytes[LARGEST_READ];
	} answer;
};

static struct fuse_attr attributes(const struct server *server, uint64_t node)
{
	return (struct fuse_attr){ .ino = node,
				   .size = (uint64_t)lseek(server->file, 0, SEEK_END),
				   .mode = (node == FILE_NODE ? S_IFREG : S_IFDIR) | 0755,
				   .nlink = 1 };
}

/* Returns the size of the answer, or minus errno. */
static ssize_t handle(struct server *server)
{
	const struct fuse_in_header *header = &server->request.header;
	switch (header->opcode) {
	case FUSE_INIT:
		server->answer.init = (struct fuse_init_out){ FUSE_KERNEL_VERSION, 26, LARGEST_READ,
							      .max_write = 4096 };
		return sizeof(server->answer.init);
	case FUSE_LOOKUP:
		server->answer.entry =
			(struct fuse_entry_out){ FILE_NODE, .attr = attributes(server, FILE_NODE) };
		return sizeof(server->answer.entry);
	case FUSE_GETATTR:
		server->answer.attr =
			(struct fuse_attr_out){ .attr = attributes(server, header->nodeid) };
		return sizeof(server->answer.attr);
	case FUSE_OPEN:
		server->answer.open = (struct fuse_open_out){ .open_flags = FOPEN_KEEP_CACHE };
		return sizeof(server->answer.open);
	case FUSE_READ:
		return pread(server->file, server->answer.bytes, server->request.read.size,
			     (off_t)server->request.read.offset);
	case FUSE_FLUSH:
	case FUSE_RELEASE:
		return 0;
	default:
		return -ENOSYS;
	}
}

static bool is_deaf(void)
{
	sigset_t pending;
	return sigpending(&pending) == 0 && sigismember(&pending, SIGUSR1);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	struct server server = { open("/dev/fuse", O_RDWR), open(argv[2], O_RDONLY) };
	char options[128];
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0,max_read=%d",
		 server.device, LARGEST_READ);
	if (server.file < 0 || mount("test", argv[1], "fuse", 0, options) != 0) {
		perror("cannot mount");
		return 1;
	}
	puts("ready");
	fflush(stdout);
	while (read(server.device, &server.request, sizeof(server.request)) > 0) {
		uint32_t opcode = server.request.header.opcode;
		if (is_deaf() || opcode == FUSE_FORGET || opcode == FUSE_BATCH_FORGET)
			continue;
		ssize_t result = handle(&server);
		size_t size = result < 0 ? 0 : (size_t)result;
		struct fuse_out_header header = { (uint32_t)(sizeof(header) + size),
						  result < 0 ? (int32_t)result : 0,
						  server.request.header.unique };
		struct iovec parts[] = { { &header, sizeof(header) }, { &server.answer, size } };
		if (writev(server.device, parts, 2) < 0 && errno != ENOENT)
			return 1;
	}
	return 0;
}
