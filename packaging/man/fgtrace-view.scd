# DESCRIPTION

Shows a flame graph in the terminal. The arrows move, Tab changes the event, / searches, ? lists
the other keys, and q ends it.

@OPTIONS@

# EXAMPLES

```
fgtrace view recording.fgt
```
