foreach level, flags : cpu_levels
  executable(
    'peak_' + level,
    'peak.c',
    c_args: ['-DHU_LEVEL=' + level] + flags,
    dependencies: core_dependency,
    build_by_default: false,
  )
endforeach
