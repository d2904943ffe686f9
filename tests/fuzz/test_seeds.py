"""The fuzzers' seeds can be made, and a share of them meet the targets' properties."""

import subprocess

from fuzz import seeds

MOST_REPLAYED = 60


def test_the_seeds_replay(tmp_path):
    for target in seeds.TARGETS:
        made = seeds.seeds(target)
        assert len(made) >= 20, target
        assert seeds.dictionary(target).count("\n") >= 10, target
        (tmp_path / target).mkdir()
        for number, data in enumerate(made[:: 1 + len(made) // MOST_REPLAYED]):
            (tmp_path / target / str(number)).write_bytes(data)
    replay = seeds.ROOT / "build" / "tests" / "fuzz" / "replay"
    done = subprocess.run([replay, tmp_path], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr[-4000:].decode(errors="replace")
