sched_dep = declare_dependency(
  link_with: static_library('sched-rig',
    'rig.c',
    'truth.c',
    '../../../collector/sched/counted.c',
    '../../../collector/sched/formats.c',
    '../../../collector/sched/accounting.c',
    '../../../collector/sched/machine.c',
    dependencies: [profile_dep, unit_dep.partial_dependency(includes: true, compile_args: true)],
  ),
  dependencies: [profile_dep, unit_dep],
)

foreach name : ['counted', 'counted_random', 'formats', 'loss', 'traced', 'traced_random']
  unit_tests += executable('sched-' + name.replace('_', '-'), name + '_test.c',
    dependencies: sched_dep,
  )
endforeach
unit_tests += executable('sched-runs', 'runs_test.c', dependencies: [collector_dep, unit_dep])
