unit_tests += executable('text-damage', 'damage_test.c', dependencies: core_rig_dep)
