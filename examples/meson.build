executable('stackvm', 'stackvm.cpp', dependencies: opscope_dep)
executable('gotovm', 'gotovm.c', dependencies: opscope_dep, override_options: 'c_std=gnu11')
