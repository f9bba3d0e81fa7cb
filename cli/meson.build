cli_needs = [collector_dep, render_dep]
cli_dep = declare_dependency(
  link_with: static_library('cli',
    run_command('sh', '-c', '''cd $MESON_SOURCE_ROOT/cli && find . -name '*.c' -not -name main.c | cut -c 3- | sort''', check: true).stdout().split(),
    dependencies: cli_needs,
  ),
  dependencies: cli_needs,
)
