analysis_needs = [profile_dep]
analysis_dep = declare_dependency(
  link_with: static_library('analysis',
    'blame.c',
    'locks.c',
    'reasons.c',
    'roots.c',
    'sites.c',
    'stacks.c',
    'threads.c',
    'timeline.c',
    'waits.c',
    dependencies: analysis_needs,
  ),
  dependencies: analysis_needs,
)
