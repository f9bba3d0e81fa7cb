/*
 * "refuse perf|bpf EPERM|ENOSYS COMMAND...": runs a command under a seccomp policy that fails one
 * system call, as a container's does, or as a kernel that lacks it would.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 4) {
		fputs("usage: refuse perf|bpf EPERM|ENOSYS COMMAND...\n", stderr);
		return 125;
	}
	unsigned call = strcmp(argv[1], "bpf") == 0 ? SYS_bpf : SYS_perf_event_open;
	unsigned answer = strcmp(argv[2], "ENOSYS") == 0 ? ENOSYS : EPERM;
	struct sock_filter policy[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | answer),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(policy) / sizeof(*policy), policy };
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
		execvp(argv[3], argv + 3);
	perror("refuse");
	return 125;
}
