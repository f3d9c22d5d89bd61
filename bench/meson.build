subdir('disturbance')
subdir('referee')
subdir('workers')
subdir('mix')
