# shellcheck shell=sh disable=SC2034 # its variables are for those who source it
# What the benchmarks share. Each needs root and a quiet host, and prints figures beside its peers'
# from the same run. FGTRACE_BUILD is a build directory with the tests in it.
set -eu
build=$(cd "${FGTRACE_BUILD:-build-test}" && pwd)
fgtrace=$build/fgtrace
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
name=bench$$
program=$scratch/$name
cp "$build/tests/workloads/workload-nofp" "$program"

now_ms() {
	date +%s%3N
}

median() {
	sort -g "$1" | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
}

# show LABEL FORMAT EXPRESSION
show() {
	awk "BEGIN { printf \"%-62s $2\\n\", \"$1\", $3 }"
}

# perf mounts tracefs and leaves it so.
peer() {
	unshare -m "$@"
}
