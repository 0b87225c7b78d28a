subdir('perl')
subdir('parrot')
