#include "cli/help_text.h"

const char purpose[] = "the exact result of a neural-network operator or model, rounded once a "
                       "node, and how far any other result is from it";

const char about_switches[] = "a switch also takes =true or =false";

const char about_subjects[] =
    "A SUBJECT is an operator (`halfulp ops` lists them), an .onnx file, or an ONNX case folder. "
    "An INPUT is [NAME=]SOURCE, matched by name, else by position. A SOURCE is one of:";

const definition source_forms[] = {
    {"FILE", ".npy, .npz, .pb, .safetensors, .pt, PNG, JPEG or Polygraphy's JSON, known by its "
             "content"},
    {"FOLDER", "every tensor in it"},
    {"FILE:TYPE:SHAPE", "raw elements, as in y.bin:float32:1x64x56x56"},
    {"KIND[(ARGS)]:SHAPE[:TYPE]",
     "generated data: normal:1x3x224x224, 'uniform(-1,1):64x768:float16', 'int(0,50257):1x128', "
     "'const(0.1):1000', harmonic:1000"},
    {"LIST[:TYPE]", "numbers in brackets: '[0.1, 0.2]', '[[1, 2], [3, 4]]:float64'"},
    {NULL},
};

const definition exit_codes[] = {
    {"0", "done, or passed"},
    {"1", "a verdict failed, or the files differ"},
    {"2", "bad usage or input"},
    {"3", "cannot be done here, or was not checked"},
    {NULL},
};

const definition variables[] = {
    {"HALFULP_CPU", "portable, avx2 or avx512: use this level of the fast engine's kernels"},
    {"HALFULP_CUDA_LIBS", "where to look first for cuDNN and cuBLAS: folders, joined by colons"},
    {NULL},
};

const hu_option program_flags[] = {
    {"json", NULL, "print one JSON object, for errors too"},
    {"help", NULL, "print the help of the program, a command or an operator"},
    {"version", NULL, "print the version"},
    {NULL},
};

const char *const subject_groups[] = {"job", "model", NULL};
