"""The manual's commands that need a framework or take seconds, at their smallest size."""

import shutil

import numpy as np
import pytest
from PIL import Image
from support import manual
from support.manual_plans import Slow, plan_for

PLANS = sorted({plan for plan in map(plan_for, manual.commands()) if isinstance(plan, Slow)})


@pytest.mark.parametrize("plan", PLANS, ids=lambda plan: plan.command.split("; ", 1)[-1][:60])
def test_command(plan, tmp_path):
    if not shutil.which(plan.needs):
        pytest.skip(f"it needs {plan.needs}")
    manual.furnish(tmp_path)
    noise = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "photo.png")
    done = manual.run_in_shell(plan.command, tmp_path, on_the_shim=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert plan.prints in done.stdout
