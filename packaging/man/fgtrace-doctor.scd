# DESCRIPTION

Tries privileges, hardware counters, tracefs, BPF and kernel symbols, and says what each lack
costs and how to mend it. With *-p* it also lists that process's binaries, with their frame pointers,
unwind tables and symbols.

@OPTIONS@

# EXAMPLES

```
sudo fgtrace doctor -p 1234
```
