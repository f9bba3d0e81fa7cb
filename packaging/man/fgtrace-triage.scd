# DESCRIPTION

Records on-CPU time, off-CPU time, page faults, context switches and the host's counters. Then it
prints one screen of findings, ranked by the time that they cost, each with the process and stack
responsible and the next command to run. It also leaves the directory that a recording does.

@OPTIONS@

# EXAMPLES

```
sudo fgtrace triage
sudo fgtrace triage --comm mysqld -d 5
```
