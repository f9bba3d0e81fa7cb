# shellcheck shell=sh disable=SC2034,SC2154 # it shares variables with live.sh and the tests
# Helpers for the tests of triage. Source it after live.sh.

# fall_ill [WRAPPER...] "$program" MODE...: returns once it is ready, and sets $patient to its pid.
fall_ill() {
	start "$@" >said
	patient=$started
	wait_until grep -q ready said
}

# triage FLAG...: its screen is left in `screen`, and the report on its recording in `report.json`.
triage() {
	"$fgtrace" triage -q -o r.fgt "$@" >screen
	cat screen
	# Where a sentence wraps depends on its numbers.
	tr -s '\n ' ' ' <screen >sentences
	"$fgtrace" report --json r.fgt >report.json
	holds "lines on the screen" "$(wc -l <screen) <= 50"
}

# first FILTER: of the finding that ranks first.
first() {
	jq -r ".findings[0] | $1" report.json
}

# first_is KIND CAUSE PROCESS FUNCTION: on the screen and in the report, and its next step works.
first_is() {
	has screen "^1\\. $1 "
	has screen "$4"
	first '[.kind, .cause, .process] + .stack | join(";") + ";"' >finding
	has finding "^$1;$2;$3;(.*;)?$4;"
	first .next >next
	has next .
	grep -q '^fgtrace view ' next || return 0
	# shellcheck disable=SC2046 # it is several words
	"$fgtrace" fold $(sed 's/^fgtrace view //' next) >folded
	has folded .
}

no_finding_of() {
	jq -r '.findings[].kind' report.json >kinds
	lacks kinds "^($1)\$"
}
