subdir('mix')
subdir('referee')
subdir('workers')
