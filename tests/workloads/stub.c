/*
 * Spends 200 ms in a stub of the PLT, by making that jump to itself. Build it with -fno-pie
 * -no-pie, so that the address of a library's function is that of its stub, and with -z norelro.
 */
#include "workload.h"
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static void stop(int signal UNUSED)
{
	_exit(0);
}

static FRAME void call_library(void)
{
	getppid();
}

static void **find_slot(const void *function)
{
	const ElfW(Dyn) *entry = _DYNAMIC;
	while (entry->d_tag != DT_PLTGOT)
		entry++;
	void **slot = (void **)entry->d_un.d_ptr;
	while (*slot != function)
		slot++;
	return slot;
}

int main(void)
{
	/* The first call fills the slot. */
	call_library();
	*find_slot(dlsym(RTLD_NEXT, "getppid")) = (void *)getppid;
	signal(SIGVTALRM, stop);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 200000 }, NULL);
	call_library();
	return 1;
}
