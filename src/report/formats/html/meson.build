chart_js = get_option('chart_js')
if not import('fs').is_file(chart_js)
  error('Chart.js 3 is not at', chart_js + '. Install libjs-chart.js, or give the path of',
        'chart.min.js with -Dchart_js=PATH.')
endif

page_text = custom_target('page_text.h',
  input: [
    'page/page.html',
    'page/data.js',
    'page/diff/changes.js',
    'page/diff/diff.js',
    'page/main.js',
    'page/profile/detail.js',
    'page/profile/failure.js',
    'page/profile/groups.js',
    'page/profile/idle.js',
    'page/profile/kernels.js',
    'page/profile/overview.js',
    'page/profile/parts.js',
    'page/profile/profile.js',
    'page/profile/ranks.js',
    'page/profile/roofline.js',
    'page/profile/run.js',
    'page/profile/trees.js',
    'page/style/charts.css',
    'page/style/layout.css',
    'page/style/overview.css',
    'page/style/table.css',
    'page/style/theme.css',
    'page/widgets/address.js',
    'page/widgets/charts.js',
    'page/widgets/dom.js',
    'page/widgets/filter.js',
    'page/widgets/flame.js',
    'page/widgets/histogram.js',
    'page/widgets/table.js',
    'page/widgets/tabs.js',
    'page/widgets/units.js',
    chart_js,
  ],
  output: 'page_text.h',
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
)

report_sources += [files('first_screen.c', 'html.c'), page_text]
