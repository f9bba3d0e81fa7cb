# DESCRIPTION

Writes a sorted line for each distinct stack: its frames from the root, with semicolons between
them, and then its weight. Time is in nanoseconds. It takes the flags of stackcollapse-perf.pl, so
*--pid* and *--tid* take no value here; *-p* and *-t* still filter.

@OPTIONS@

# EXAMPLES

```
perf script | fgtrace fold --kernel
fgtrace fold recording.fgt -e runq --by thread
```
