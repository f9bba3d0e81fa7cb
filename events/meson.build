# As system headers, so that their style raises no warnings here.
events_needs = [
  base_dep,
  dependency('libtracefs', include_type: 'system'),
  dependency('libtraceevent', include_type: 'system'),
]
events_dep = declare_dependency(
  link_with: static_library('events',
    'catalogue.c',
    'spec.c',
    'tracefs.c',
    dependencies: events_needs,
  ),
  dependencies: events_needs,
)
