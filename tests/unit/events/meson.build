foreach name : ['fields', 'pmu', 'property', 'ratio']
  unit_tests += executable('events-' + name, name + '_test.c', 'host.c',
    dependencies: [core_rig_dep, collector_dep, render_dep],
    c_args: pfm.found() ? ['-DHAS_PFM'] : [],
  )
endforeach
