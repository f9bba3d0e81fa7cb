# DESCRIPTION

Records until the duration has passed, the command or all *-p* targets have ended, or a signal
comes. It leaves a directory with _recording.fgt_, _report.html_ and an SVG for each event, and prints a
summary on standard error. The default events are cpu-clock and off-cpu.

A command alone is recorded with its descendants. With *-a* or a task filter it only sets the
duration. Recording whole CPUs, tracepoints and off-CPU time needs root.

Only *-d* and a signal end the command. If the recording ends for another reason, the command runs
on and fgtrace waits for it. What is written is private to its owner, and has none of the command's
arguments.

@OPTIONS@

# EXAMPLES

```
sudo fgtrace -a -e cache-misses,off-cpu --comm mysqld -d 10
fgtrace -e page-faults -- ./program
```
