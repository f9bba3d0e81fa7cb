#include "rescue.h"
#include <errno.h>
#include <fgtrace/render/terminal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

void fg_out_of_memory(size_t wanted)
{
	fg_terminal_give_back();
	fprintf(stderr, "fgtrace: out of memory, asking for %zu bytes\n", wanted);
	_exit(fg_rescue());
}

int main(int argc, char **argv)
{
	/* When it has been run as /proc/self/exe, the kernel calls it "exe". */
	prctl(PR_SET_NAME, program_invocation_short_name);
	int status;
	return fg_rescue_wait(argc, argv, &status) ? status : fg_cli_run(&fg_this_host, argc, argv);
}
