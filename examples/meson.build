executable('stackvm', 'stackvm.cpp', dependencies: opscope_dep)
