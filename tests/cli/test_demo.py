import subprocess
import sys

import qwd

WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from qwd.cli.app import main; main()"


def test_demo_needs_no_torch_and_never_overwrites(tmp_path):
    command = [sys.executable, "-c", WITHOUT_TORCH, "demo", "--out", "sets", "--report", "r.html"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    _, fresh, blurred = done.stdout.lower().split("$ qwd compare")
    assert "indistinguishable" in fresh and "different" in blurred
    assert f"{qwd.distance(tmp_path / 'sets/real', tmp_path / 'sets/fresh'):.10g}" in fresh
    assert (tmp_path / "r.html").read_text().lower().startswith("<!doctype html>")
    again = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert again.returncode == 2 and "exists already" in again.stderr
