shared_module('sick_driver', 'sick_driver.c', name_prefix: '')
