subdir('unit')
subdir('workloads')
subdir('bench')
