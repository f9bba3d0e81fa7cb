profile_needs = [base_dep, dependency('libzstd')]
profile_dep = declare_dependency(
  link_with: static_library('profile',
    'graph.c',
    'profile.c',
    'sink.c',
    'tree.c',
    dependencies: profile_needs,
  ),
  dependencies: profile_needs,
)
