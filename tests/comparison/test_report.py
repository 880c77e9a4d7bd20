import csv
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from matplotlib.figure import Figure

import qwd
from qwd import comparison
from qwd.reporting.terminal import print_ranking

NAMES = ["<b>x</b>.png", "=1+1.png", "$\\oops$.png", "caf\udce9\n.png", "long" * 40 + ".png"]

# Loads the page in a frame as wide as a phone, and reports what the browser made of it.
PROBE = """<pre id="out"></pre><iframe src="report.html" width="360" onload="
const page = this.contentDocument, root = page.documentElement, images = [...page.images];
out.textContent = JSON.stringify({
  heading: page.querySelector('h1').innerText, text: page.body.innerText,
  images: images.length, broken: images.filter(image => !image.naturalWidth).length,
  hidden: page.querySelector('.ranking').scrollWidth - page.querySelector('.ranking').clientWidth,
  overflow: root.scrollWidth - root.clientWidth, injected: page.querySelectorAll('b').length,
})"></iframe>"""


@pytest.fixture(scope="module")
def ranking():
    real, fresh = (qwd.house_numbers(20, size=16, seed=seed) for seed in (0, 1))
    named = qwd.ImageSet(real, NAMES + [f"{n}.png" for n in range(15)], label="<b>real</b>")
    return qwd.rank(named, {"<b>dark</b>": fresh // 4, "few": real[:5]})


@pytest.fixture(scope="module")
def page(ranking, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    ranking.save_report(path)
    return path


def test_the_page_is_self_contained_and_names_stay_text(page):
    text = page.read_text(encoding="utf-8")
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)', text)} == {"data:", "#cand"}
    assert "<b>" not in text
    assert "&lt;b&gt;x&lt;/b&gt;.png" in text
    assert text.count("<figcaption>identical") == 5


def test_the_top_of_a_ranking_says_what_is_wrong_with_each(page):
    top = page.read_text(encoding="utf-8").partition("<article")[0]
    assert "Darker: by" in top and "5 identical, 0 edited" in top


def test_a_ranking_says_once_that_its_sets_are_small(ranking, capsys):
    print_ranking(ranking)
    assert " ".join(capsys.readouterr().out.split()).count("need 500 images") == 1


def test_each_histogram_fills_its_card(page):
    cards = re.findall(r"<svg.*?</svg>", page.read_text(encoding="utf-8"), re.DOTALL)
    assert {min(map(float, re.findall(r"\d,([\d.]+)", card))) for card in cards} == {2}


def test_the_page_in_a_browser(page, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    probe = page.with_name("probe.html")
    probe.write_text(PROBE)
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *("--allow-file-access-from-files", f"--user-data-dir={tmp_path}", "--dump-dom"),
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]
    done = subprocess.run([chromium, *flags, probe.as_uri()], capture_output=True, timeout=300)
    seen = json.loads(unescape(re.search(r'"out">(.*?)</pre>', done.stdout.decode())[1]))
    assert seen["heading"] == "Ranking"
    assert seen["images"] > 80
    assert (seen["broken"], seen["overflow"], seen["hidden"], seen["injected"]) == (0, 0, 0, 0)
    for words in ("Different", "Too small to judge", "Darker: by", "<b>x</b>.png", "Precision"):
        assert words in seen["text"]


def test_a_page_for_vectors_has_no_pictures(tmp_path):
    qwd.compare(np.eye(20), np.eye(20) + 1).save_report(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("whole vectors" in text, "<img" in text) == (True, False)


def test_notebooks_get_tables(ranking):
    assert ">&lt;b&gt;dark&lt;/b&gt;</td>" in ranking._repr_html_()
    assert "<li>Darker: by" in ranking[0]._repr_html_()
    assert "Too small to judge" in ranking[1]._repr_html_()


def test_matches_add_up_to_the_distance_and_hold_no_formula(ranking, tmp_path):
    ranking.save_matches(tmp_path / "pairs.csv")
    with (tmp_path / "pairs.csv").open(newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["candidate_set"] == "few"]
    cost = sum(float(row["distance"]) * float(row["mass"]) for row in rows)
    assert cost == pytest.approx(ranking[1].distance)
    assert {row["copy_of"] for row in rows if row["candidate"] == "1"} == {"'=1+1.png"}


def test_tables_keep_names_as_text(ranking, tmp_path):
    def saved(name):
        odd = replace(ranking[0].sets[1], label="=a_b|50%\\x")
        replace(ranking[0], sets=(ranking[0].sets[0], odd)).save_table(tmp_path / name)
        return (tmp_path / name).read_bytes().decode()

    assert r"| 1 | =a\_b\|50%\\x | " in saved("t.md")
    assert r"1 & =a\_b\textbar{}50\%\textbackslash{}x & " in saved("t.tex")
    assert all(ranking[0].protocol in saved(name) for name in ("t.md", "t.tex", "t.csv"))
    (row,) = csv.DictReader(saved("t.csv").split("\n"))
    assert (row["candidate"][:2], float(row["score"])) == ("'=", ranking[0].score)
    assert "\r" not in saved("t.csv")


@pytest.mark.parametrize("method", ["save_report", "save_table", "save_matches"])
@pytest.mark.parametrize("victim", [0, 1, 2])
def test_no_output_replaces_an_input(method, victim, tmp_path):
    files = [tmp_path / f"{number}.npy" for number in range(3)]
    for seed, file in enumerate(files):
        np.save(file, qwd.house_numbers(2, size=8, seed=seed))
    result, before = qwd.compare(*files[:2], train=files[2]), files[victim].read_bytes()
    (link := tmp_path / "out.csv").symlink_to(files[victim])
    with pytest.raises(qwd.InputError, match="input"):
        getattr(result, method)(link)
    assert files[victim].read_bytes() == before


def test_plots_show_the_right_things(ranking, tmp_path):
    result, few = ranking
    null = comparison.plot_null(result, figure=Figure())
    marks = [axes.lines[0].get_xdata()[0] for axes in null.axes]
    assert marks == [view.score for view in result.views.values()]
    assert len(comparison.plot_colours(result, figure=Figure()).axes) == 3

    def first_picture(figure):
        return figure.axes[0].images[0].get_array().ravel()

    plan, x = result.matching.plan, result.sets[0].points
    farthest = comparison.plot_pairs(result, "farthest", 1, figure=Figure())
    assert np.array_equal(first_picture(farthest), x[plan.rows[plan.costs.argmax()]])
    atypical = comparison.plot_atypical(result, 1, figure=Figure())
    assert np.array_equal(first_picture(atypical), x[plan.f.argmax()])
    comparison.plot_pairs(few, "copies", figure=Figure()).savefig(tmp_path / "odd names.png")


def test_plots_refuse_what_is_not_there(ranking):
    result, few = ranking
    vectors = replace(result, sets=tuple(replace(s, members=s.points) for s in result.sets))
    for call, message in [
        (lambda: comparison.plot_null(few), "Too small"),
        (lambda: comparison.plot_null(result, "features"), "one of pixels, colours, patches"),
        (lambda: comparison.plot_pairs(result, "nearest"), "closest"),
        (lambda: comparison.plot_pairs(result, "copies"), "no copies"),
        (lambda: comparison.plot_colours(vectors), "needs images"),
    ]:
        with pytest.raises(qwd.InputError, match=message):
            call()
