# Boots a guest again if the emulator, and not the test, has killed it.
# shellcheck shell=sh

# While Linux patches its own code, QEMU 7.2 can go on running a translation of the breakpoint that
# it put there for a moment. The kernel then dies of an int3 that is not in its memory.
#
# run_guest ARGUMENTS: as tests/vm/run, with only the output of the last try.
run_guest() (
	for try in 1 2 3 4; do
		output=$(tests/vm/run "$@" 2>&1)
		status=$?
		case $status:$output in
		123:*'int3: 0000'*) echo "# try $try of $1 died of a stale int3" ;;
		*) break ;;
		esac
	done
	printf '%s\n' "$output"
	exit "$status"
)
