foreach name : ['doctor', 'pictures']
  unit_tests += executable('terminal-' + name, name + '_test.c', dependencies: seam_dep)
endforeach
