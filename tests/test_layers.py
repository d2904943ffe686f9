"""The layering check can fail."""

import runpy

from support.program import ROOT


def test_includes_that_point_the_wrong_way_are_reported(tmp_path):
    sources = {
        "oracle/base/a.c": ["oracle/tensor.h", "halfulp.h", "stdio.h"],
        "ops/b.c": ["oracle/base/text.h", "audit/audit.h", "../io/save.h"],
        "cli/c.c": ["cli/help.h", "api/job.h"],
        "python/native/d.c": ["python/native/native.h", "halfulp.h", "oracle/tensor.h"],
    }
    for name, includes in sources.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("".join(f'#include "{path}"\n' for path in includes))
    (tmp_path / "python/halfulp").mkdir()
    (tmp_path / "python/halfulp/e.py").write_text("import os\nimport numpy\nfrom torch import nn\n")
    assert runpy.run_path(ROOT / "tools/check_layers.py")["violations"](tmp_path) == [
        "cli/c.c may not include api/job.h",
        "ops/b.c may not include audit/audit.h",
        "ops/b.c may not include ../io/save.h",
        "oracle/base/a.c may not include oracle/tensor.h",
        "python/native/d.c may not include oracle/tensor.h",
        "python/halfulp/e.py may not import torch",
    ]
