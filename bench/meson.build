subdir('disturbance')
subdir('mix')
subdir('referee')
subdir('workers')
