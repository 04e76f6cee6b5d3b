"""A sweep that is killed twenty times, and one of 1,000 jobs."""

import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import safetensors
from benchmarks.timing import chosen

GNNBENCH = [sys.executable, "-m", "gnnbench"]
SWEEP = (
    "-m dataset=synthetic model=gcn,sage,gat runs=4 trainer.epochs=2500 trainer.patience=null checkpoint_seconds=0.2"
)


def start(*words: object) -> subprocess.Popen:
    return subprocess.Popen([*GNNBENCH, *map(str, words)], stdout=subprocess.DEVNULL)


def finished(root: Path) -> dict[str, dict]:
    """The scores of the finished runs. Raises if any file is unreadable."""
    for path in root.rglob("[!.]*.safetensors"):
        safetensors.safe_open(path, "np")
    records = {path: json.loads(path.read_text()) for path in root.rglob("[!.]*.json")}
    runs = {"/".join(path.parts[-3:-1]): record["run"] for path, record in records.items() if path.name == "run.json"}
    return {name: {key: run[key] for key in ("best_epoch", "train", "val", "test")} for name, run in runs.items()}


def kills(out: Path, device: str) -> None:
    rng, seen, interrupted = random.Random(0), {}, 0
    start(*SWEEP.split(), f"device={device}", f"output_dir={out}/calm").wait()
    process = start(*SWEEP.split(), f"device={device}", f"output_dir={out}/killed")
    for _ in range(20):
        time.sleep(rng.uniform(1.5, 4))
        interrupted += process.poll() is None
        process.kill()
        process.wait()
        time.sleep(0.2)  # for the workers to notice
        now = finished(out / "killed")
        assert seen.items() <= now.items(), "a finished result was lost"
        seen, process = now, start("resume", *out.glob("killed/[!.]*"))
    assert process.wait() == 0
    verdict = "equal" if finished(out / "killed") == finished(out / "calm") else "DIFFER from"
    print(
        f"{interrupted} kills lost no result and left no unreadable file. The scores {verdict} an undisturbed sweep's."
    )


def memory(out: Path, device: str) -> None:
    process, sizes = start("-m", "trainer.epochs=1", "seed=range(1000)", f"device={device}", f"output_dir={out}"), {}
    parent = psutil.Process(process.pid)
    while process.poll() is None:
        with suppress(psutil.Error):
            family, done = [parent, *parent.children()], len(list(out.glob("*/*/result.json")))
            if done < 1000:
                sizes[done] = sum(member.memory_full_info().pss for member in family) / 2**20
        time.sleep(0.3)
    first, last = min(done for done in sizes if done >= 100), max(sizes)
    print(f"All processes together: {sizes[first]:.0f} MB after {first} jobs, {sizes[last]:.0f} MB after {last}.")


def main(only: str, device: str) -> None:
    for name in chosen(["kills", "memory"], only):
        with tempfile.TemporaryDirectory() as out:
            {"kills": kills, "memory": memory}[name](Path(out), device)
