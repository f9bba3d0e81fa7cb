subdir('symbols')
subdir('bpf')

collector_needs = [symbols_dep, bpf_needs]
collector_dep = declare_dependency(
  link_with: static_library('collector',
    run_command('sh', '-c', '''cd $MESON_SOURCE_ROOT/collector && find . -name '*.c' -not -path './symbols/*' -not -path './bpf/*' | cut -c 3- | sort''', check: true).stdout().split(),
    bpf_sources,
    implicit_include_directories: false,
    dependencies: collector_needs,
  ),
  dependencies: collector_needs,
)
