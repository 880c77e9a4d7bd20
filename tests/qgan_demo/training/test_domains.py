import shutil

import numpy as np
import pytest

from qgan_demo.training.domains import load_domains
from qwd import InputError

FORMS = ["folder", "zip", "gztar", "wrapped zip", "wrapped gztar"]


@pytest.fixture
def folder(domains_folder, tmp_path):
    return shutil.copytree(domains_folder, tmp_path / "photos")


def packed(folder, form):
    if form == "folder":
        return folder
    inside = (folder.parent, folder.name) if "wrapped" in form else (folder,)
    return shutil.make_archive(folder.parent / "packed", form.split()[-1], *inside)


@pytest.mark.parametrize("form", FORMS)
def test_top_level_folders_are_the_domains_however_they_are_packed(folder, domains, form):
    (folder / "enamel" / "more").mkdir()
    (folder / "enamel" / "00015.png").rename(folder / "enamel" / "more" / "1.PNG")
    shutil.copy(folder / "brick" / "00000.png", folder / "preview.png")
    for hidden in (".ipynb_checkpoints", "__MACOSX"):
        (folder / hidden).mkdir()
    images, counts = load_domains(packed(folder, form), 32)
    assert (counts, images.ignored) == ({"brick": 16, "enamel": 16}, 1)
    np.testing.assert_array_equal(images, load_domains(domains, 32)[0])


@pytest.mark.parametrize("form", FORMS)
def test_an_empty_domain_is_named_and_can_be_left_out(folder, form):
    (folder / "neon").mkdir()
    (folder / "neon" / "notes.txt").touch()
    data = packed(folder, form)
    with pytest.raises(InputError, match=r"'neon'.* is empty.*--domains"):
        load_domains(data, 32)
    assert list(load_domains(data, 32, ["enamel", "brick"])[1]) == ["brick", "enamel"]


@pytest.mark.parametrize("form", FORMS)
def test_one_domain_is_refused(folder, form):
    shutil.rmtree(folder / "brick")
    with pytest.raises(InputError, match="only the domain 'enamel'"):
        load_domains(packed(folder, form), 32)


def test_other_mistakes(folder, domains, images_file):
    for data, chosen, message in [
        (folder, ["brick", "glass"], "no domain 'glass'. The domains are: brick, enamel"),
        (folder / "brick", [], "found 0 in"),
        (images_file, [], "one folder of images for each domain"),
        (domains["brick"], [], "mapping from domains to sets"),
        (domains | {"few": domains["brick"][:3]}, [], "'few'.* has only 3 images"),
        (domains | {"none": []}, [], "In the domain 'none'"),
    ]:
        with pytest.raises(InputError, match=message):
            load_domains(data, 32, chosen)


def test_a_typed_accent_finds_a_folder_from_macos(folder):
    (folder / "enamel").rename(folder / "e\u0301mail")
    assert list(load_domains(folder, 32, ["\u00e9mail", "brick"])[1].values()) == [16, 16]
