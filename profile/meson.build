pprof_messages = custom_target('pprof-messages',
  input: 'formats/pprof.proto',
  output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
  command: [
    find_program('protoc-c', 'protoc'),
    '--proto_path', meson.current_source_dir() / 'formats',
    '--c_out', '@OUTDIR@',
    'pprof.proto',
  ],
)

profile_needs = [
  events_dep,
  cc.find_library('m'),
  dependency('liblzma'),
  dependency('libprotobuf-c'),
  dependency('libzstd'),
  dependency('zlib'),
]
profile_dep = declare_dependency(
  link_with: static_library('profile',
    run_command('sh', '-c', '''cd $MESON_SOURCE_ROOT/profile && find . -name '*.c'  | cut -c 3- | sort''', check: true).stdout().split(),
    pprof_messages,
    dependencies: profile_needs,
  ),
  dependencies: profile_needs,
)
