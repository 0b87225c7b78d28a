subdir('perl')
subdir('parrot')
subdir('python')
subdir('lua')
