unit_tests += executable('watch', 'watch_test.c', dependencies: [cli_dep, unit_dep])
unit_tests += executable('errand', 'errand_test.c', dependencies: [cli_dep, unit_dep])
