report = declare_dependency(dependencies: [core, json_c])
