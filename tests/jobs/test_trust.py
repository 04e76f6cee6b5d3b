import pytest
import yaml


@pytest.mark.parametrize("command", ["predict", "resume"])
@pytest.mark.parametrize("target", ["own_model.make", "torch_geometric.nn.Sequential", "gnnbench.atomic.write_text"])
def test_a_folder_runs_no_unknown_code(cli, train, tmp_path, command, target):
    (tmp_path / "own_model.py").write_text("open('imported', 'w').close()")
    job = train()
    config = job.stored_config()
    config["model"]["conv"]["_target_"] = target
    (job.path / "config.yaml").write_text(yaml.safe_dump(config))
    if command == "resume":
        (job.path / "result.json").unlink()
    code, output = cli(command, job.path)
    assert code == 1 and target in output and "--trust" in output and not (tmp_path / "imported").exists()


def test_ones_own_model_opens_with_trust(cli, train, tmp_path):
    (tmp_path / "trusted_conv.py").write_text("from torch_geometric.nn import GraphConv")
    job = train("model=stack", "model.conv._target_=trusted_conv.GraphConv")
    assert cli("predict", job.path)[0] == 1 and cli("predict", job.path, "--trust")[0] == 0
