subdir('mix')
