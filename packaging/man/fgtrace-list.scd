# DESCRIPTION

Lists the events in groups, and says of each whether it works on this host, or why not. For one
tracepoint it shows the fields.

@OPTIONS@

# EXAMPLES

```
fgtrace list
sudo fgtrace list 'block:*'
```
