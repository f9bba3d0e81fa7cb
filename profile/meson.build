profile_needs = [events_dep, dependency('libzstd'), dependency('zlib'), dependency('liblzma'), cc.find_library('m')]
profile_dep = declare_dependency(
  link_with: static_library('profile',
    run_command('sh', '-c', '''cd $MESON_SOURCE_ROOT/profile && find . -name '*.c'  | cut -c 3- | sort''', check: true).stdout().split(),
    dependencies: profile_needs,
  ),
  dependencies: profile_needs,
)
