unit_tests += executable('export-pprof', 'pprof_test.c', dependencies: core_rig_dep)
