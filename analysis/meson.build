analysis_needs = [profile_dep]
analysis_dep = declare_dependency(
  link_with: static_library('analysis',
    run_command('sh', '-c', '''cd $MESON_SOURCE_ROOT/analysis && find . -name '*.c'  | cut -c 3- | sort''', check: true).stdout().split(),
    dependencies: analysis_needs,
  ),
  dependencies: analysis_needs,
)
