configure_file(
  output: 'version.h',
  configuration: {'HU_VERSION': '"' + meson.project_version() + '"'},
)

sources += files(
  'bind.c',
  'describe.c',
  'golden_check.c',
  'golden_trial.c',
  'job.c',
  'job_audit.c',
  'job_describe.c',
  'job_eval.c',
  'job_gpu.c',
  'job_graph.c',
  'job_mark.c',
  'job_shape.c',
  'match.c',
  'names.c',
  'options.c',
  'ordering.c',
  'pictures.c',
  'runners.c',
  'slots.c',
  'sources.c',
  'tensors.c',
)
