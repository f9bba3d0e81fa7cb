# Prints what `perf script` would for CPUs that are busy for four seconds, but for a stall from
# 2.3 s to 2.5 s. Each CPU's clock has its own phase, and fires up to 50 microseconds late.
#
#   hz, cpus
#   threads   how many take turns on each CPU
#   clock     fixed; interval or mean, for a random period and what its samples weigh; cycles, for
#             a counter whose period drifts; bare, for a fixed clock with no period field; turns, for
#             timers of different periods that take over from each other every 250 ms; settled, for
#             a counter that is kept at a frequency, and whose weights differ a little
#   no_cpu    1 leaves out the CPU field

function next_period() {
	if (clock == "turns")
		return (0.75 + 0.25 * (int(due[cpu] * 4) % 3)) / hz
	if (clock == "interval" || clock == "mean")
		return (0.5 + rand()) / hz
	return clock == "cycles" ? (0.8 + 0.4 * rand()) / hz : 1 / hz
}

function weight_of(cpu) {
	if (clock == "bare")
		return ""
	if (clock == "settled")
		return sprintf("%d", 1e9 / hz + ++ticks)
	return sprintf("%d", 1e9 * (clock == "mean" ? 1 / hz : period[cpu]))
}

BEGIN {
	srand(1)
	for (cpu = 0; cpu < cpus; cpu++) {
		period[cpu] = next_period()
		due[cpu] = cpu * rand() / hz / cpus
	}
	for (;;) {
		cpu = 0
		for (other = 1; other < cpus; other++)
			if (due[other] < due[cpu])
				cpu = other
		if (due[cpu] >= 4)
			break
		if (due[cpu] < 2.3 || due[cpu] >= 2.5)
			printf "app %d %s %.6f: %s %s:\n\t10 spin+0x1 (/app)\n\n",
				10 + cpu * threads + int(rand() * threads),
				no_cpu ? "" : sprintf("[%03d]", cpu), 100 + due[cpu] + rand() * 50e-6,
				weight_of(cpu), clock ~ /cycles|settled/ ? "cycles" : "cpu-clock"
		last = period[cpu]
		period[cpu] = next_period()
		handover = clock == "turns" && period[cpu] != last
		due[cpu] += handover ? rand() * last + rand() * period[cpu] : period[cpu]
	}
}
