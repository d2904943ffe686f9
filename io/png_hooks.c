#include "io/png_hooks.h"

#include "oracle/base/memory.h"

static void on_error(png_structp png, png_const_charp message)
{
    hu_png_hooks *hooks = png_get_error_ptr(png);
    if (hooks->status == HU_OK)
        hooks->status = hu_fail(hooks->ctx, hooks->failure, "%s: %s", hooks->prefix, message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static png_voidp allocate(png_structp png, png_alloc_size_t size)
{
    hu_png_hooks *hooks = png_get_mem_ptr(png);
    void *memory = NULL;
    if (hooks->status == HU_OK)
        hooks->status = hu_alloc(hooks->ctx, size, 1, &memory);
    return memory;
}

static void release(png_structp png, png_voidp memory)
{
    const hu_png_hooks *hooks = png_get_mem_ptr(png);
    hu_free(hooks->ctx, memory);
}

png_structp hu_png_start_reading(hu_png_hooks *hooks)
{
    return png_create_read_struct_2(PNG_LIBPNG_VER_STRING, hooks, on_error, on_warning, hooks,
                                    allocate, release);
}

png_structp hu_png_start_writing(hu_png_hooks *hooks)
{
    return png_create_write_struct_2(PNG_LIBPNG_VER_STRING, hooks, on_error, on_warning, hooks,
                                     allocate, release);
}
