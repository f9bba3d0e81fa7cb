subdir('unit')
subdir('fuzz')
subdir('workloads')
subdir('bench')

foreach program : unit_tests
  test(program.name(), program,
    suite: 'unit',
    timeout: 300,
  )
endforeach
