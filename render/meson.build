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

html_modules = custom_target('html-modules',
  input: 'html/viewer/main.js',
  output: 'html-modules.js',
  depfile: 'html-modules.d',
  command: [find_program('../scripts/bundle.py'), '@OUTPUT@', '@DEPFILE@', '@INPUT@'],
)
html_parts = []
foreach part, inputs : {
  'head': 'html/head.html',
  'style': ['html/page.css', 'html/explorer.css'],
  'script': ['svg/units.js', html_modules],
}
  html_parts += custom_target('html-' + part,
    input: inputs,
    output: 'html-' + part + '.c',
    command: [embed, 'fg_html_' + part, '@OUTPUT@', '@INPUT@'],
  )
endforeach

render_needs = [analysis_dep, dependency('zlib'), cc.find_library('m'), dependency('ncursesw')]
render_dep = declare_dependency(
  link_with: static_library('render',
    run_command('sh', '-c', '''cd $MESON_SOURCE_ROOT/render && find . -name '*.c'  | cut -c 3- | sort''', check: true).stdout().split(),
    svg_script,
    svg_style,
    html_parts,
    dependencies: render_needs,
  ),
  dependencies: render_needs,
)
