import json

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata


def test_tensorboard_reads_the_curves_and_the_settings(train):
    job = train("model=gat")
    events = EventAccumulator(str(job.run(0).path)).Reload()
    for tag in ("loss/train", "loss/val", "accuracy/train", "accuracy/val", "accuracy/test"):
        assert [event.step for event in events.Scalars(tag)] == [1, 2, 3, 4, 5]
        assert [event.value for event in events.Scalars(tag)] == pytest.approx(job.run(0).curves()[tag])
    (score,) = events.Scalars("accuracy/selected_test")
    assert score.value == pytest.approx(
        json.loads((job.path / "result.json").read_text())["runs"][0]["test"]["accuracy"]
    )
    content = events.PluginTagToContent("hparams")[metadata.SESSION_START_INFO_TAG]
    hparams = metadata.parse_session_start_info_plugin_data(content).hparams
    assert (hparams["model"].string_value, hparams["model.conv.heads"].number_value) == ("gat", 8)
