configure_file(
  input: 'fgtrace-watch.service.in',
  output: 'fgtrace-watch.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system',
)
