sources += files(
  'encoder.c',
  'external.c',
  'mark.c',
  'read_attribute.c',
  'read_model.c',
  'read_nodes.c',
  'read_tensor.c',
  'schema.c',
  'wire.c',
)
