import shutil

from gnnbench.runs.folder import find_jobs

PROTOCOL = """# @package _global_
defaults: [{{override /dataset: synthetic_graphs}}]
trainer: {{epochs: 10}}
published: {{source: a test, by: model, scores: {{gin: 100, mlp: {mlp}}}, tolerance: 15, runs: 2}}
"""


def test_drift_fails_and_a_stopped_command_goes_on(cli, tmp_path):
    (tmp_path / "configs/experiment").mkdir(parents=True)
    for name, mlp in (("right", 50), ("wrong", 90)):
        (tmp_path / f"configs/experiment/{name}.yaml").write_text(PROTOCOL.format(mlp=mlp))
    code, output = cli("reproduce", "--config-dir", "configs", "right")
    assert code == 0 and output.count(" ok") == 2 and "right: a test" in output

    last = list(find_jobs(tmp_path))[-1]
    (last.path / "result.json").unlink()
    shutil.rmtree(last.run(1).path)
    assert cli("reproduce", "--config-dir", "configs", "right")[0] == 0
    assert [job.finished for job in find_jobs(tmp_path)] == [True, True]

    code, output = cli("reproduce", "--config-dir", "configs", "wrong:mlp")
    assert code == 1 and "Beyond the tolerance: wrong:mlp" in output
