"""The first finding on TensorFlow's own profile of a job names its planted bottleneck."""

import pytest

from tests.harness.daemon import Daemon
from tests.tuning.jobs import JOBS, STEPS
from tests.tuning.scenarios import ask, finding_of


@pytest.fixture(scope="module")
def daemon():
    with Daemon() as running:
        yield running


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_the_first_finding_names_the_cause(job, daemon, tmp_path):
    job.profile(tmp_path, fixed=False)
    run = ask(daemon, "import", tmp_path)
    assert run["traced_step_ms"]["count"] == STEPS
    assert job.is_named_by(run["advice"][0]), run["advice"]
    assert sum(run["breakdown"].values()) == pytest.approx(
        run["traced_step_ms"]["median"]
    )


@pytest.mark.parametrize(
    "job",
    [job for job in JOBS if job.kind in {"retracing", "slow_dtype", "missed_fusion"}],
    ids=lambda job: job.name,
)
def test_following_the_advice_ends_it(job, daemon, tmp_path):
    job.profile(tmp_path, fixed=True)
    assert finding_of(ask(daemon, "import", tmp_path), job.kind) is None
