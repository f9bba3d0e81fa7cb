unit_tests += executable('diff', 'diff_test.c', dependencies: [core_rig_dep, render_dep])
