cli_needs = [collector_dep, render_dep]
cli_dep = declare_dependency(
  link_with: static_library('cli',
    'cli.c',
    'flags.c',
    'list.c',
    'outputs.c',
    'record.c',
    'render.c',
    'report.c',
    'study.c',
    dependencies: cli_needs,
  ),
  dependencies: cli_needs,
)
