from benchmarks.reliability import faults


def test_a_short_fault_run_loses_nothing(database_kind):
    result = faults.run(database_kind, jobs=27, rounds=1, seed=0, n_apis=1, worker_timeout=1)
    assert result["jobs accepted"] == 27
    assert result["jobs succeeded"] >= 25
