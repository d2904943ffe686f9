sources += files(
  'base64.c',
  'conform.c',
  'dump.c',
  'file_name.c',
  'folder_reader.c',
  'folder_writer.c',
  'json.c',
  'json_extent.c',
  'listing.c',
  'polygraphy_reader.c',
  'polygraphy_writer.c',
  'safetensors.c',
)
