# DESCRIPTION

Lists the events in groups, and says of each whether it works on this host, or why not. With 12
tracepoints or fewer it shows their fields.

@OPTIONS@

# EXAMPLES

```
fgtrace list
sudo fgtrace list 'block:*'
```
