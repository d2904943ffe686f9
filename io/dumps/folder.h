/* Folders of tensor files. docs/files.md gives the layouts. */
#ifndef HU_IO_DUMPS_FOLDER_H
#define HU_IO_DUMPS_FOLDER_H

#include "io/formats.h"

/* Fills an empty dump. Errors start with the path of the folder, or of the file at fault. */
hu_status hu_read_folder(hu_context *ctx, const hu_file_source *source,
                         const hu_source_options *options, hu_dump *dump);

/* Writes test_data_set_N/output_K.pb, or input_K.pb, and makes the folder if need be. */
hu_status hu_save_folder(hu_context *ctx, const char *path, const hu_dump *dump, hu_side side);

/* Fails where that could not begin, and changes nothing. */
hu_status hu_check_folder_writable(hu_context *ctx, const char *path);

#endif
