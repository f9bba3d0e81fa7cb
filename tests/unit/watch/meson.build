unit_tests += executable('watch', 'watch_test.c', dependencies: [cli_dep, unit_dep])
