svg_script = custom_target('svg-script',
  input: ['svg/units.js', 'svg/model.js', 'svg/picture.js', 'svg/dock.js', 'svg/viewer.js'],
  output: 'svg-script.c',
  command: [embed, 'fg_svg_script', '@OUTPUT@', '@INPUT@'],
)
svg_style = custom_target('svg-style',
  input: 'svg/style.css',
  output: 'svg-style.c',
  command: [embed, 'fg_svg_style', '@OUTPUT@', '@INPUT@'],
)

render_needs = [analysis_dep, cc.find_library('m')]
render_dep = declare_dependency(
  link_with: static_library('render',
    'layout.c',
    'palette.c',
    'summary.c',
    'summary_json.c',
    'svg/data.c',
    'svg/frames.c',
    'svg/heading.c',
    'svg/legend.c',
    'svg/ratio.c',
    'svg/svg.c',
    'svg/text.c',
    'waits.c',
    'waits_json.c',
    'waits_stack.c',
    svg_script,
    svg_style,
    dependencies: render_needs,
  ),
  dependencies: render_needs,
)
