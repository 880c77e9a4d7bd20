import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import qwd
import qwd.comparison
from qwd.cli.app import app, main

REAL, FRESH = (qwd.house_numbers(20, size=12, seed=seed) for seed in (0, 1))


def run(*arguments):
    return CliRunner().invoke(app, ["compare", *arguments], catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def _sets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real").mkdir()
    for number, image in enumerate(REAL):
        Image.fromarray(image).save(f"real/{number:02}.png")
    for name, images in {"fresh": FRESH, "[red]\x1b": FRESH // 8, "few": FRESH[:3]}.items():
        np.save(f"{name}.npy", images)


def test_summary_report_and_matches(tmp_path):
    (tmp_path / "real/notes.txt").write_text("not an image")
    text = run("real", "[red]\x1b.npy", "--report", "out.html", "--matches", "out.csv")
    assert "Candidate  [red]\\x1b.npy (20 images)" in text
    assert text.startswith("Different: ") and "  - Darker: by " in text
    assert f"Distance   {qwd.distance(REAL, FRESH // 8):.10g}" in text
    assert "real: other files ignored: 1." in text
    assert "<h1>Different</h1>" in (tmp_path / "out.html").read_text(encoding="utf-8")
    assert (tmp_path / "out.csv").read_text().count(".png") == 20


def test_json_is_the_librarys_result():
    printed = json.loads(run("real", "fresh.npy", "--json", "--seed", "3", "--size", "8"))
    result = qwd.compare("real", "fresh.npy", seed=3, size=8)
    assert printed == json.loads(json.dumps(result.to_dict()))
    assert (printed["verdict"], printed["n"], printed["m"]) == ("indistinguishable", 20, 20)
    assert (printed["protocol"], len(printed["reference_digest"])) == ("qwd1-shape32-b2", 64)
    assert printed["views"]["patches"]["p_value"] == result.views["patches"].p_value
    assert printed["notes"][0].startswith("real: centre-cropped and resized to 8x8")


def test_ranking():
    sets = "few.npy", "real", "[red]\x1b.npy", "fresh.npy"
    lines = run("real", *sets, "--table", "out.md").splitlines()
    assert lines[0] == "Best: fresh.npy. Copies found in real (20)."
    assert [(*line.split()[:2], line.split()[-2]) for line in lines[3:7]] == [
        ("1", "fresh.npy", "indistinguishable"),
        ("2", "[red]\\x1b.npy", "different"),
        ("3", "few.npy", "small"),
        ("4", "real", "copied"),
    ]
    assert "| 4 | real | " in Path("out.md").read_text(encoding="utf-8")
    assert "A copied set ranks last." in Path("out.md").read_text(encoding="utf-8")
    assert "in the training set" in run("real", "fresh.npy", "--train", "few.npy").split("\n")[0]
    printed = json.loads(run("few.npy", "real", "fresh.npy", "--json"))
    assert [one["verdict"] for one in printed["comparisons"]] == [None, None]


def test_small_sets():
    text = run("real", "few.npy")
    assert "Too small to judge" in text
    assert "Distance" in text


def test_a_full_disk_does_not_cost_the_verdict(monkeypatch, tmp_path):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    done = CliRunner().invoke(app, ["compare", "real", "few.npy", "--matches", "out.csv"])
    assert "Distance" in done.stdout and "Wrote" not in done.stdout
    assert "Cannot write out.csv: No space" in str(done.exception)
    assert not [*tmp_path.glob("out.csv"), *tmp_path.glob(".*")]


def test_running_out_of_memory_is_one_message(in_process, monkeypatch):
    monkeypatch.setattr(qwd.comparison, "rank", lambda *_, **__: np.empty(1 << 60, np.uint8))
    printed = in_process(main, "qwd", "compare", "real", "few.npy", status=2)
    assert printed.startswith("Error: Out of memory (Unable to allocate 1.00 EiB")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "missing"),
        (["fresh.npy", "--report", "no/out.html"], "there is no folder"),
        (["fresh.npy", "--matches", "fresh.npy"], "one of the inputs"),
        (["fresh.npy", "--table", "out.xlsx"], "must end in .md"),
        (["--report", "few.npy", "fresh.npy"], "another name"),
        (["fresh.npy", "--matches", "out", "--report", "out"], "its own file"),
    ],
)
def test_mistakes_are_one_message(arguments, message):
    command = [sys.executable, "-m", "qwd", "compare", "real", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
