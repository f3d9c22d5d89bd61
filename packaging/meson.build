install_data('../LICENSE', '../NOTICES.md', install_dir: get_option('datadir') / 'doc/ktrace')
install_data('../docs/report.schema.json')

# The paths are relative to the file itself, so that an installed tree can be moved.
configure_file(
  input: 'ktrace.pc.in',
  output: 'ktrace.pc',
  configuration: {
    'version': meson.project_version(),
    'includedir': run_command(relative_path, get_option('prefix') / get_option('libdir'),
      get_option('prefix') / get_option('includedir'), check: true).stdout().strip(),
  },
  install_dir: get_option('libdir') / 'pkgconfig',
)

if not meson.can_run_host_binaries()
  warning('The man pages and completions are left out: this machine cannot run their writer.')
  subdir_done()
endif

write_manual = executable('write-manual', 'completions.c', 'man_pages.c', 'main.c',
  dependencies: cli_dependencies,
)

foreach page : ['ktrace', 'run', 'report', 'diff', 'merge', 'top', 'doctor']
  custom_target(
    output: page == 'ktrace' ? 'ktrace.1' : 'ktrace-@0@.1'.format(page),
    command: [write_manual, page],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endforeach

foreach shell, place : {
  'bash': ['ktrace', 'bash-completion/completions'],
  'zsh': ['_ktrace', 'zsh/site-functions'],
  'fish': ['ktrace.fish', 'fish/vendor_completions.d'],
}
  custom_target(shell + ' completion',
    input: 'completion.bash',
    output: place[0],
    command: [write_manual, shell],
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('datadir') / place[1],
  )
endforeach
