"""The whole fault injection, whose table is in docs/evidence.md."""

import pytest
from audit.injection import trials
from support.program import ROOT


@pytest.mark.parametrize("cause", trials.FAULTS)
def test_faults_fail_and_get_their_true_cause(cause, figure):
    tally, flawed = trials.run(cause, trials.COUNT)
    row = trials.table_row(cause, tally)
    figure("\n".join([row, *flawed]))
    assert (tally["passed"], tally["false"]) == (0, 0)
    assert tally["missed"] <= 0.01 * tally["beyond"]
    assert row in (ROOT / "docs" / "evidence.md").read_text()
