sources += files(
  'changes.c',
  'elements.c',
  'foreign.c',
  'formats.c',
  'generate.c',
  'image.c',
  'inflation.c',
  'input_file.c',
  'jpeg_reader.c',
  'npy.c',
  'npy_header.c',
  'npz_reader.c',
  'npz_writer.c',
  'order_notation.c',
  'order_reader.c',
  'order_writer.c',
  'output_file.c',
  'path.c',
  'png_hooks.c',
  'png_reader.c',
  'png_writer.c',
  'recipe.c',
  'save.c',
  'source.c',
  'stream.c',
  'torch.c',
  'typed.c',
  'zip_directory.c',
  'zip_writer.c',
)

# For CRC-32. libpng and libzip already need it.
dependencies += dependency('zlib')
subdir('dumps')
subdir('numbers')
subdir('onnx')
