unit_tests += executable('watch', 'watch_test.c', dependencies: [cli_dep, unit_dep])
unit_tests += executable('timed_call', 'timed_call_test.c', dependencies: [cli_dep, unit_dep])
unit_tests += executable('segment', 'segment_test.c', dependencies: [collector_dep, unit_dep])
