render_dep = profile_dep
