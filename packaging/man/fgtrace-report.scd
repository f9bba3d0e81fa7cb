# DESCRIPTION

Prints each event's total and heaviest stacks, how each thread spent its time, who waited for
whom, the findings and the notices.

@OPTIONS@

# EXAMPLES

```
fgtrace report recording.fgt
fgtrace report recording.fgt --json | jq '.findings[0]'
```
