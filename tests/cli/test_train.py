import pytest
import torch
from kit import same, weights

from gnnbench.runs.folder import find_jobs

SMALL = ("dataset=synthetic", "dataset.num_nodes=200", "trainer.epochs=3")
CONV = """
from torch_geometric.nn import MessagePassing, Linear

class Conv(MessagePassing):
    def __init__(self, in_channels, out_channels, scale):
        super().__init__(aggr="mean")
        self.lin, self.scale = Linear(in_channels, out_channels), scale

    def forward(self, x, edge_index):
        return self.scale * self.propagate(edge_index, x=self.lin(x))
"""


def test_a_job_leaves_a_whole_folder(cli, tmp_path):
    code, output = cli(*SMALL, "model=gat", "runs=2", "seed=4")
    (job,) = find_jobs(tmp_path)
    result = job.result()
    assert code == 0 and "±" in output and "tensorboard --logdir outputs/" in output and "\x1b" not in output
    assert [result[key] for key in ("format", "dataset", "model", "task", "metric")] == [
        2,
        "synthetic",
        "gat",
        "node",
        "accuracy",
    ]
    assert [(run["seed"], run["epochs"]) for run in result["runs"]] == [(4, 3), (5, 3)]
    assert result["runs"][0]["split"] != result["runs"][1]["split"] and result["seconds"]["train"] > 0
    assert job.stored_config()["model"]["conv"]["heads"] == 8
    assert "seed 5: epoch 3" in (job.path / "log.txt").read_text()


def test_a_seed_gives_the_same_weights_alone_or_in_a_sweep(train):
    alone, again, other = (weights(train("model=gat", f"seed={seed}"), seed) for seed in (0, 0, 1))
    swept = train("model=sage,gat", "-m", "runs=2")[1]
    assert same(alone, again) and same(alone, weights(swept)) and same(other, weights(swept, 1))
    assert not same(alone, other)


def test_a_sweep_names_every_failure_and_keeps_the_rest(cli, tmp_path):
    code, output = cli("-m", *SMALL, "optimizer=sgd", "optimizer.lr=1e30,0.1,2e30")
    jobs = list(find_jobs(tmp_path))
    assert code == 1 and "2 of 3 jobs failed" in output
    assert [job.finished for job in jobs] == [False, True, False]
    for job in jobs[::2]:
        assert job.path.name in output and "diverged" in (job.path / "log.txt").read_text()


def test_four_commands_at_once_leave_four_folders(command, tmp_path):
    processes = [command(*SMALL) for _ in range(4)]
    assert [process.communicate() and process.returncode for process in processes] == [0] * 4
    assert [job.finished for job in find_jobs(tmp_path)] == [True] * 4


def test_a_users_own_conv_and_model(train, tmp_path):
    (tmp_path / "own_conv.py").write_text(CONV)
    (models := tmp_path / "configs/model").mkdir(parents=True)
    (models / "mine.yaml").write_text("defaults: [stack, _self_]\nconv: {_target_: own_conv.Conv, scale: 2}")
    (models / "whole.yaml").write_text(
        "{_target_: torch_geometric.nn.GIN, hidden_channels: 8, num_layers: 2, norm: batch_norm}"
    )
    mine, whole = train("--config-dir", "configs", "-m", "model=mine,whole")
    assert weights(mine)["encoder.convs.0.lin.weight"].shape == (16, 500)
    assert whole.result()["model"] == "whole"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("output_dir=a_file/below", "Cannot write to output_dir"),
        ("model=gat model.hidden_channels=30", "multiple of model.conv.heads=8"),
        ("model.activation=rleu", "rleu"),
        ("+model.conv.improvd=true", "Did you mean 'improved'"),
        ("model.conv._target_=nowhere.Conv", "Cannot import"),
        ("metric=rmse", "does not suit"),
        ("split=public", "no split of its own"),
        (f"device=cuda:{torch.cuda.device_count()}", "GPU"),
    ],
)
def test_mistakes_get_a_few_lines(cli, tmp_path, arguments, words):
    (tmp_path / "a_file").touch()
    code, output = cli(*SMALL, *arguments.split())
    assert code == 1 and words in output and "raceback" not in output and output.count("\n") < 4


@pytest.mark.parametrize(("argument", "words"), [("--help", "citeseer"), ("model.dropout=abc", "not allowed")])
def test_help_and_config_errors_do_not_import_torch(command, argument, words):
    output = command(argument, python=["-X", "importtime"]).communicate()[0]
    assert words in output
    assert " gnnbench.cli.train\n" in output or " gnnbench.cli.arguments\n" in output  # the imports are listed
    assert " torch\n" not in output


def test_a_mistake_gets_one_line(cli):
    code, output = cli("model.dropout=abc")
    assert code == 1 and output == "Error: model.dropout=abc is not allowed: it must be a valid number.\n"
