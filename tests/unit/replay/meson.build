unit_tests += executable('replay', 'forge.c', 'replay_test.c', dependencies: seam_dep)
