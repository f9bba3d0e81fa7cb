# shellcheck shell=sh disable=SC2034 # its variables are for those who source it
# Helpers for the tests of what a recording does to its host.

# shellcheck source=tests/live/live.sh
. "$(dirname "$0")/live.sh"

# Seconds within which a recording of one or two must have ended, on a loaded host too.
patience=40
# With several CPUs, an emulated guest does in a second of its clock what others do in a twentieth.
! in_guest || [ "$(online_cpus)" -eq 1 ] || patience=600

# Only in a guest are all probes and BPF programs the tests' own.
kernel_state() {
	grep -E ' - (tracefs|debugfs|bpf) ' /proc/self/mountinfo || :
	in_guest || return 0
	"$build/tests/workloads/workload" no-bpf-program 0 2>&1 || :
	unshare -m sh -ec 'mount -t debugfs none /sys/kernel/debug
		cat /sys/kernel/debug/kprobes/list /sys/kernel/debug/tracing/dynamic_events'
}

note_kernel_state() {
	{ echo && kernel_state; } >state.before
}

nothing_is_added() {
	kernel_state >state.after
	! grep -vxFf state.before state.after
}

# ends STATUS COMMAND...: as `exits`, and in time, and with nothing left. Its pipes must close too.
ends() {
	expected=$1
	shift
	note_kernel_state
	mkdir -p -m 777 tmp
	{
		status=0
		TMPDIR=$PWD/tmp timeout -s KILL $patience "$@" 2>&1 >out || status=$?
		echo $status >status
	} | timeout $patience cat >err || fail "$* took over $patience s: $(cat err)"
	[ "$(cat status)" -eq "$expected" ] || fail "status $(cat status) from $*: $(cat err)"
	# The kernel frees a program a moment after its last user has gone.
	(wait_until nothing_is_added) || fail "left behind: $(cat state.after)"
	find . -name '.fgtrace*' -o -path './tmp/*' >left
	lacks left .
}

own_workload() {
	need_root
	workload
}

as_nobody() {
	need setpriv
	paranoia=$(cat /proc/sys/kernel/perf_event_paranoid)
	[ "$paranoia" -eq 1 ] || [ "$paranoia" -eq 2 ] || skip "perf_event_paranoid is $paranoia"
	nobody='setpriv --reuid 65534 --regid 65534 --clear-groups'
	cp "$fgtrace" .
	chmod 777 .
}
