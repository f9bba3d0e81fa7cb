# shellcheck shell=sh
# A private MariaDB server for a test, in the folder `mariadb`, with a unix socket and no network.
# Source it after live.sh. The server and its load end with the test at the latest.

# Starts the server with sysbench's tables in it, and sets $mariadb (its pid) and $mariadb_socket.
# Arguments are passed to the server.
start_mariadb() {
	PATH=$PATH:/usr/sbin
	need mariadbd
	need mariadb-install-db
	need mariadb
	need sysbench
	mkdir mariadb
	mariadb_socket=$PWD/mariadb/socket
	mariadb_user=$(id -un)
	mariadb-install-db --no-defaults --datadir="$PWD/mariadb/data" --user="$mariadb_user" \
		--auth-root-authentication-method=normal --skip-test-db --innodb-log-file-size=16M \
		>mariadb/log 2>&1 || fail "mariadb-install-db: $(tail mariadb/log)"
	start mariadbd --no-defaults --datadir="$PWD/mariadb/data" --user="$mariadb_user" \
		--skip-networking --socket="$mariadb_socket" --pid-file="$PWD/mariadb/pid" \
		--log-error="$PWD/mariadb/log" --innodb-log-file-size=16M \
		--innodb-flush-log-at-trx-commit=2 "$@"
	# shellcheck disable=SC2154 # start sets it
	mariadb=$started
	wait_until mariadb_query 'CREATE DATABASE IF NOT EXISTS sbtest'
	with_sysbench command oltp_read_write prepare >mariadb/prepared
}

mariadb_query() {
	mariadb --no-defaults --socket="$mariadb_socket" --user=root --batch --execute="$1"
}

# with_sysbench RUNNER ARGUMENT...: RUNNER is `command` to wait for sysbench, or `start`.
with_sysbench() {
	runner=$1
	shift
	"$runner" sysbench --db-driver=mysql --mysql-socket="$mariadb_socket" --mysql-user=root \
		--tables=2 --table-size=10000 "$@"
}

# load_mariadb [THREADS]: returns once queries are running, and sets $mariadb_load to their pid.
load_mariadb() {
	with_sysbench start --threads="${1:-4}" --time=0 oltp_read_write run >mariadb/load
	mariadb_load=$started
	wait_until grep -q 'Threads started' mariadb/load
}

stop_mariadb() {
	[ -z "${mariadb_load:-}" ] || kill "$mariadb_load"
	mariadb_load=
	kill "$mariadb"
	wait "$mariadb"
}
