import errno
import json
import os
import re
import subprocess
import sys
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from qwd import QLP
from qwd.cli.app import main

PROBLEMS = Path(__file__).parents[2] / "examples" / "problems"
GAP = PROBLEMS / "gap.json"


@pytest.fixture
def duality(in_process):
    return partial(in_process, main, "qwd", "duality")


def test_report_in_words(duality):
    text = duality(GAP, "--exact", "--reference", "cvxpy")
    assert "1.00803434 = 2*sqrt(5) - 2*sqrt(3) (22.5%)" in text
    assert "by cvxpy      4.472135955" in text
    assert "no single real multiplier" in text
    assert "0.4166666667 = 5/12" in duality(PROBLEMS / "transport.json", "--exact")


def test_exact_json_can_be_checked_by_hand(duality):
    report, problem = json.loads(duality(GAP, "--exact", "--json")), json.loads(GAP.read_text())
    gamma = np.frompyfunc(Fraction, 1, 1)(report["solution"]["gamma"])
    assert (problem["A"] @ gamma).tolist() == problem["b"]
    assert (report["n"], report["m"], report["gap_is_zero"]) == (2, 3, False)
    assert report["radicals"]["paper_dual"] == "2*sqrt(3)"


def test_infeasible_is_a_result(duality):
    path = PROBLEMS / "infeasible.json"
    text = duality(path)
    assert "weak reading fails: neither alternative holds" in text
    assert "The strict reading of q > 0 asks for" in text
    report = json.loads(duality(path, "--json"))
    assert (report["primal"], report["dual"], report["gap_is_zero"]) == ("inf", "inf", None)
    assert report["paper_dual"] == pytest.approx(11**0.5)


def test_witnesses_of_thousands_of_digits_print(duality, tmp_path):
    rng = np.random.default_rng(0)
    A = [[f"{10**500 + int(k)}/{10**500}" for k in row] for row in rng.integers(1, 99, (12, 12))]
    A = np.where(np.eye(12), A, np.char.add(A, "00"))
    np.savez(tmp_path / "long.npz", A=A, b=np.ones(12), C=np.ones(12))
    report = json.loads(duality(tmp_path / "long.npz", "--exact", "--json"))
    assert len(report["radicals"]["primal"]) > 2 * sys.get_int_max_str_digits()


def test_statements(duality):
    statements = json.loads(duality("--json"))["statements"]
    failing = {statement["reference"] for statement in statements if not statement["holds"]}
    assert failing >= {"Thm 3.6", "Thm 3.7", "Thm 3.8"}
    assert not failing & {"Thm 3.1", "corrected", "(23)"}
    text = duality()
    assert "b = i − j, C = (1, 1): primal √2, dual 0" in text
    assert "no counterexample: 8 random programs" in text and "Jia et al." in text
    assert "holds" not in text


def test_each_statement_names_a_section_that_exists(duality):
    for statement in json.loads(duality("--json"))["statements"]:
        page, _, anchor = statement["proof"].partition("#")
        headings = re.findall(r"^#+ (.*)", (PROBLEMS.parents[1] / page).read_text("utf-8"), re.M)
        assert anchor in [title.lower().replace("'", "").replace(" ", "-") for title in headings]


def test_printed_witnesses_can_be_typed_back_and_checked(duality, tmp_path):
    problem = {"A": [[3, -1, 9], [0, 1, 1]], "b": ["1+2i-k/3", "j+k"], "C": [1, 1, 9]}
    (tmp_path / "typed.json").write_text(json.dumps(problem))
    text, program = duality(tmp_path / "typed.json"), QLP(**problem)
    gamma, y = (re.findall(rf"^  {name}\d +(.*)", text, re.M) for name in "ΓY")
    assert gamma == ["1/3 + 2i/3 + j/3 + 2k/9", "j + k"] and "0 elsewhere" in text
    y = QLP(np.eye(2), y, [1, 1]).b
    assert (y * program.b).sum(axis=0) == pytest.approx(program.solve().components)


def test_large_witnesses_are_left_to_json(duality, tmp_path):
    np.savez(tmp_path / "large.npz", A=np.eye(30), b=np.ones(30), C=np.ones(30))
    assert "30 nonzero entries, which --json lists" in duality(tmp_path / "large.npz")


def test_survey(duality):
    families = json.loads(duality("--random", 2, "--json"))["families"]
    assert [family["gaps"] for family in families[-2:]] == [2, 0]
    assert "2/2" in duality("--random", 2, "--seed", 5)


@pytest.mark.parametrize("problem", [[], [PROBLEMS / "infeasible.json"]])
def test_plot(duality, tmp_path, problem):
    assert json.loads(duality(*problem, "--json", "--plot", tmp_path / "gap.png"))
    with Image.open(tmp_path / "gap.png") as picture:
        assert len(picture.getcolors(10**6)) > 10


def test_a_full_disk_keeps_the_old_plot(duality, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (plot := tmp_path / "gap.svg").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in duality(GAP, "--plot", plot, status=2)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.json"], "no problem file missing.json"),
        ([PROBLEMS], "is a folder"),
        ([GAP, "--plot", "gap.json"], ".png"),
        ([GAP, "--random", 3], "--random"),
        (["--random", 0], "1 to"),
        ([GAP, "--reference", "pot"], "transport problem"),
    ],
)
def test_mistakes_exit_with_2(duality, arguments, message):
    assert message in duality(*arguments, status=2)


@pytest.mark.parametrize("arguments", [[], [GAP, "--exact"]])
def test_a_small_problem_loads_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "qwd", "duality", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "highspy" in loaded
    assert not loaded & {"cvxpy", "numba", "matplotlib", "torch"}
