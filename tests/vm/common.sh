# Gives the guest tools their exit statuses and their cache.
# shellcheck shell=sh

cache=${XDG_CACHE_HOME:-$HOME/.cache}/fgtrace

# leave STATUS MESSAGE
leave() {
	printf '%s: %s\n' "$0" "$2" >&2
	exit "$1"
}

skip() {
	leave 77 "$1"
}

fail() {
	leave 125 "$1"
}

have() {
	command -v "$1" >/dev/null
}

need() {
	for tool; do
		have "$tool" || fail "$tool is not installed"
	done
}

# Prints each argument as one shell word, after a space.
quote() {
	for word; do
		printf " '"
		printf "%s" "$word" | sed "s/'/'\\\\''/g"
		printf "'"
	done
}

# cached NAME COMMAND...
# Unless $cache/NAME exists, runs COMMAND with a folder to fill as its last argument. The folder
# takes its name only when it is whole, and the lock makes parallel tests share one download.
cached() (
	entry=$cache/$1
	shift
	[ ! -d "$entry" ] || exit 0
	mkdir -p "$cache"
	exec 9>"$cache/lock"
	flock 9
	[ ! -d "$entry" ] || exit 0
	printf '%s: downloading into %s\n' "$0" "$entry" >&2
	scratch=$cache/partial
	rm -rf "$scratch"
	trap 'rm -rf "$scratch"' EXIT
	mkdir -p "$scratch/entry"
	"$@" "$scratch/entry"
	mv "$scratch/entry" "$entry"
)
