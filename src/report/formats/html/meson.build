chart_js = get_option('chart_js')
if not import('fs').is_file(chart_js)
  error('Chart.js 3 is not at', chart_js + '. Install libjs-chart.js, or give the path of',
        'chart.min.js with -Dchart_js=PATH.')
endif

page_text = custom_target('page_text.h',
  input: [
    'page/page.html',
    'page/charts.css',
    'page/layout.css',
    'page/table.css',
    'page/theme.css',
    'page/charts.js',
    'page/detail.js',
    'page/diff.js',
    'page/dom.js',
    'page/filter.js',
    'page/flame.js',
    'page/histogram.js',
    'page/kernels.js',
    'page/main.js',
    'page/profile.js',
    'page/ranks.js',
    'page/roofline.js',
    'page/run.js',
    'page/table.js',
    'page/tabs.js',
    'page/trees.js',
    'page/units.js',
    chart_js,
  ],
  output: 'page_text.h',
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
)

report_sources += [files('html.c'), page_text]
