"""The Python API leaves its caller's process as it was."""

import ctypes
import gc
import logging
import os
import platform
import random
import runpy
import signal
import subprocess
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import torch

import gnnbench
from gnnbench import machine

SMALL = ("dataset=synthetic", "dataset.num_nodes=100", "trainer.epochs=2", "device=cpu")


def state():
    loggers = (logging.root, logging.getLogger("gnnbench"))
    return {
        "python": random.getstate(),
        "numpy": [np.asarray(part).tolist() for part in np.random.get_state()],
        "torch": (torch.get_rng_state().tolist(), torch.initial_seed()),
        "threads": torch.get_num_threads(),
        "deterministic": (torch.are_deterministic_algorithms_enabled(), torch.backends.cudnn.deterministic),
        "precision": (torch.get_float32_matmul_precision(), torch.backends.cuda.matmul.fp32_precision),
        "autograd": (torch.is_grad_enabled(), torch.is_anomaly_enabled()),
        "logging": [(list(logger.handlers), logger.level, logger.propagate) for logger in loggers],
        "environment": dict(os.environ),
        "folders": (Path.cwd(), list(sys.path)),
        "signals": signal.getsignal(signal.SIGTERM),
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count() > 0),
        "warnings": (list(warnings.filters), np.geterr()),
    }


@pytest.fixture(autouse=True)
def a_callers_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(1)


def test_training_changes_nothing():
    before = state()
    gnnbench.train(None, *SMALL)
    assert state() == before


@pytest.mark.parametrize("call", ["predict", "embeddings"])
def test_a_loaded_run_changes_nothing(call, tmp_path, monkeypatch):
    folder = gnnbench.train(None, *SMALL).folder
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry != str(tmp_path)])
    before = state()
    getattr(gnnbench.load(folder, trust=True), call)()
    assert state() == before


@pytest.mark.parametrize("error", [None, ValueError, KeyboardInterrupt])
def test_what_a_users_code_changes_is_put_back_however_the_run_ends(error, monkeypatch):
    adam = torch.optim.Adam.__init__

    def meddle(*arguments, **options):
        torch.use_deterministic_algorithms(True, warn_only=True)
        torch.backends.cudnn.deterministic = True
        torch.set_float32_matmul_precision("high")
        torch.set_anomaly_enabled(True)
        logging.root.addHandler(logging.NullHandler())
        logging.root.setLevel(logging.CRITICAL)
        os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
        sys.path.append("elsewhere")
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        gc.disable()
        gc.set_threshold(12345)
        warnings.simplefilter("ignore")
        np.seterr(all="ignore")
        calls.append(None)
        if error:
            raise error
        adam(*arguments, **options)

    calls = []
    monkeypatch.setattr(torch.optim.Adam, "__init__", meddle)
    before = state()
    with suppress(gnnbench.UserError, KeyboardInterrupt):
        gnnbench.train(None, *SMALL)
    assert calls and state() == before


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_the_allocator_is_tuned_only_in_a_commands_process(monkeypatch):
    calls = []
    library = ctypes.CDLL

    def watched(name, *arguments, **options):
        loaded = library(name, *arguments, **options)
        if name is None:
            loaded.mallopt = lambda *setting: calls.append(setting)
        return loaded

    monkeypatch.setattr(ctypes, "CDLL", watched)
    gnnbench.train(None, *SMALL)
    assert not calls

    monkeypatch.setattr(machine, "_process_is_ours", False)  # put back afterwards
    monkeypatch.setattr(sys, "argv", ["gnnbench", *SMALL])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_module("gnnbench", run_name="__main__")
    assert calls


def test_a_script_under_torchrun_trains_alone(tmp_path):
    script = f"import gnnbench; print(gnnbench.train(None, *{SMALL}).result['runs'][0]['epochs'])"
    place = {"TORCHELASTIC_RUN_ID": "none", "RANK": "1", "LOCAL_RANK": "1", "WORLD_SIZE": "2"}
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | place, capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr
