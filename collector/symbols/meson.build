symbols_dep = profile_dep
