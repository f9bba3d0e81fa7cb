# shellcheck shell=sh disable=SC2034 # its variables are for those who source it
# Helpers for the tests that run inside a guest, and may change its settings.

# shellcheck source=tests/live/live.sh
. "$(dirname "$0")/../live/live.sh"

if ! in_guest; then
	echo "$0 records every process and changes sysctls: run it through tests/vm/run" >&2
	exit 2
fi

# afterwards COMMAND: runs when the test ends, however it ends; the latest first.
afterwards() {
	undo="$1; ${undo:-:}"
	# shellcheck disable=SC2064 # it is meant to be that of now
	trap "set +e; end_background; $undo" EXIT
}

# setting NAME VALUE: changes a sysctl of the kernel for this test.
setting() {
	afterwards "echo $(cat "/proc/sys/kernel/$1") >/proc/sys/kernel/$1"
	echo "$2" >"/proc/sys/kernel/$1"
}
