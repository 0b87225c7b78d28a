subdir('perl')
