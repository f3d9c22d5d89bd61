relative_path = ['realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to']
libdir_from_bindir = run_command(relative_path, get_option('prefix') / get_option('bindir'),
  get_option('prefix') / get_option('libdir'), check: true).stdout().strip()

# A library, since the writer of the man pages and completions reads the same tables.
commands_library = static_library('ktrace_commands',
  files('checks/cuda.c', 'checks/findings.c', 'checks/symbols.c', 'checks/program.c',
    'checks/settings.c', 'checks/vulkan.c',
    'command.c', 'diff.c', 'doctor.c', 'files.c', 'help.c', 'library.c',
    'live/job.c', 'live/screen.c', 'live/terminal.c', 'merge.c', 'report.c', 'run.c', 'top.c'),
  c_args: '-DKT_LIBDIR_FROM_BINDIR="@0@"'.format(libdir_from_bindir),
  dependencies: [core, report],
)

cli_sources = files('main.c')
cli_dependencies = [
  declare_dependency(link_with: commands_library, dependencies: [core, report, cc.find_library('dl')]),
]
