#include "cli.h"
#include <fgtrace/render/terminal.h>
#include <stdio.h>
#include <unistd.h>

void fg_out_of_memory(size_t wanted)
{
	fg_terminal_give_back();
	fprintf(stderr, "fgtrace: out of memory, asking for %zu bytes\n", wanted);
	_exit(1);
}

int main(int argc, char **argv)
{
	return fg_cli_run(&fg_this_host, argc, argv);
}
