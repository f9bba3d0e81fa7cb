# Prints folded stacks like those of a large service: about `stacks` distinct ones, unsorted.
# Each leaves an earlier one near its leaf, or now and then further down, and goes on by itself.
function pick(limit) {
	seed = (seed * 16807) % 2147483647
	return seed % limit
}

BEGIN {
	seed = 1
	split("storage net query codec runtime cache auth index", areas)
	split("Reader Writer Planner Session Buffer Cursor Table Pool", types)
	split("open read next flush resolve encode lookup commit", verbs)
	for (i = 0; i < 20000; i++)
		names[i] = areas[1 + pick(8)] "::" types[1 + pick(8)] pick(50) "::" verbs[1 + pick(8)] "_" i
	depth[0] = 0
	for (i = 1; i <= stacks; i++) {
		last = pick(i)
		drop = pick(10) ? pick(5) : pick(20)
		kept = depth[last] - drop - (depth[last] > 48 ? 4 : 0)
		kept = kept < 1 ? 0 : kept
		# The stack's own frames start at first[i]; those before are its parent's.
		while (last && first[last] > kept)
			last = parent[last]
		parent[i] = last
		first[i] = kept + 1
		depth[i] = kept + (kept < 36 ? 36 - kept : 0) + 1 + pick(6)
		for (at = first[i]; at <= depth[i]; at++)
			frame[i, at] = pick(20000)
	}
	for (line = 0; line < stacks; line++) {
		i = 1 + line
		text = ""
		for (at = depth[i]; at; at--) {
			while (first[i] > at)
				i = parent[i]
			text = ";" names[frame[i, at]] text
		}
		print "service" text, 1 + int(1000 / (1 + pick(1000)))
	}
}
