subdir('perl')
subdir('parrot')
subdir('python')
