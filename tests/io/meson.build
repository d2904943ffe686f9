test_programs += {
  'io_damage': files('damage.c', 'samples.c', 'scratch.c'),
  'io_onnx_damage': files('onnx/damage.c', 'scratch.c'),
  'io_dumps': files('dumps.c', 'scratch.c'),
  'io_json': files('json.c'),
  'io_reading': files('reading.c', 'samples.c', 'scratch.c'),
  'io_saving': files('saving.c', 'scratch.c'),
}
