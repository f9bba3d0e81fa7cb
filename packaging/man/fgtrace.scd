fgtrace(1)

# NAME

fgtrace - record what a Linux host is doing, and draw a flame graph for each event

# SYNOPSIS

*fgtrace* [_COMMAND_] [_OPTIONS_]

# DESCRIPTION

fgtrace records hardware events, software events, tracepoints and off-CPU time across the whole
system, filters by process name, unwinds the stacks, and draws them. Without a _COMMAND_ it records.
Whatever it lost, cut or substituted is reported as a notice, with a remedy.

An _INPUT_ is recognised by its content, and may be compressed with gzip, zstd or xz. It may be a
recording, an output or watch directory, perf.data, pprof, folded stacks, or the text of perf script,
gdb, eu-stack, Go, bpftrace, bcc, DTrace or SystemTap. It is standard input when absent or -.

# COMMANDS

@COMMANDS@

# EXIT STATUS

*0*
	Success, also with notices, after Ctrl-C, and with no samples.

*1*
	Failure.

*2*
	Wrong usage.

A recorded program that ends by itself and fails passes on its own status: 128+N for a signal, and 126
or 127 if it could not run.

# ENVIRONMENT

*NO_COLOR*
	If set and not empty, no colour or emphasis is sent to a terminal.

*TZ*
	The zone of the clock times in *--time*.

# FILES

_share/doc/fgtrace/_
	The manual, under the prefix where fgtrace is installed.
