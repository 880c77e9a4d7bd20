import json

import pytest
from PIL import Image

import qwd
from qwd.cli.app import main

IMAGES = qwd.house_numbers(30)[:]


@pytest.fixture
def qwd_copies(tmp_path, monkeypatch, in_process):
    monkeypatch.chdir(tmp_path)
    files = {f"train/{k:02}.png": image for k, image in enumerate(IMAGES[:20])}
    files |= {f"test/{k}.png": IMAGES[k] for k in range(20, 28)}
    files |= {"test/=same.png": IMAGES[3], "test/<b>.png": IMAGES[5, :, ::-1].repeat(2, 1)}
    for name, image in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(image).save(name)
    return lambda *arguments, **options: in_process(main, "qwd", "copies", *arguments, **options)


def test_two_sets_are_counted_listed_and_shown(qwd_copies, tmp_path):
    printed = qwd_copies("train", "test", "--out", "pairs.csv", "--report", "page.html")
    assert "2 of 10 images (20%) have a copy in the first set: 1 identical, 1 edited." in printed
    header, same, edited = (
        row.split(",") for row in (tmp_path / "pairs.csv").read_text().splitlines()
    )
    assert header == ["original", "copy", "similarity", "edit"]
    assert same == ["03.png", "'=same.png", "1.0", "identical"]
    assert (edited[:2], edited[3]) == (["05.png", "<b>.png"], "mirrored+rescaled")
    page = (tmp_path / "page.html").read_text()
    assert (page.count("<img"), "<b>.png" in page, "&lt;b&gt;.png" in page) == (4, False, True)


def test_one_set_gives_families(qwd_copies):
    fields = json.loads(qwd_copies(".", "--json", "--report", "../page.html"))
    assert (fields["count"], fields["share"], len(fields["pairs"])) == (2, 2 / 30, 2)
    assert sorted(map(sorted, fields["families"])) == [
        ["test/<b>.png", "train/05.png"],
        ["test/=same.png", "train/03.png"],
    ]


def test_no_copies(qwd_copies, tmp_path):
    printed = qwd_copies("train", "--out", "pairs.csv", "--report", "page.html", "--fail-above", 0)
    assert "No copies among 20 images." in printed
    assert (tmp_path / "pairs.csv").read_text() == "original,copy,similarity,edit,family\n"


@pytest.mark.parametrize(
    ("limit", "status"), [("1", 1), ("2", 0), ("19.5%", 1), ("20%", 0), ("0.1", 2), ("-1", 2)]
)
def test_a_limit_sets_the_status(qwd_copies, tmp_path, limit, status):
    qwd_copies("train", "test", "--fail-above", limit, "--out", "pairs.csv", status=status)
    assert (tmp_path / "pairs.csv").exists() == (status < 2)


@pytest.mark.parametrize(
    "outputs", [["--out", "train/03.png"], ["--out", "one", "--report", "./one"]], ids=str
)
def test_outputs_replace_nothing(qwd_copies, tmp_path, outputs):
    before = (tmp_path / "train/03.png").read_bytes()
    assert "Error" in qwd_copies("train", "test", *outputs, status=2)
    assert (tmp_path / "train/03.png").read_bytes() == before


def test_a_set_is_not_taken_for_a_forgotten_output(qwd_copies):
    assert "is a set or an image" in qwd_copies("--report", "train/03.png", "test", status=2)
