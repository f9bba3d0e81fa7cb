# DESCRIPTION

Draws or exports its inputs, merged. The ending of each *-o* picks the format. Without *-o* it
writes SVG to standard output, or a picture in text if that is a terminal. It takes the flags of
flamegraph.pl.

@OPTIONS@

# EXAMPLES

```
fgtrace render perf.data -e cycles > cycles.svg
fgtrace render recording.fgt -e off-cpu --comm mysqld -o waits.html -o waits.pb.gz
```
