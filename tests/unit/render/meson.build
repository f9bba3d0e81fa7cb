scene_dep = declare_dependency(
  link_with: static_library('scene', 'scene.c', dependencies: render_dep),
  dependencies: [render_dep, unit_dep],
)

# The browser tests get their graphs from this.
executable('svg-fixture', 'fixture.c', dependencies: scene_dep)

foreach name : ['layout', 'palette', 'svg']
  unit_tests += executable('render-' + name, name + '.c',
    dependencies: [scene_dep, cc.find_library('m')],
  )
endforeach
