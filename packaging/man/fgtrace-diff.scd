# DESCRIPTION

Compares the inclusive weight of each frame: per second where both durations are known, and
otherwise as shares. The text ranks the frames where the change enters, and marks changes that are
within sampling noise.

@OPTIONS@

# EXAMPLES

```
fgtrace diff before.fgt after.fgt
fgtrace diff recording.fgt --time +0,+5 --time +5,+10 -o change.svg
```
