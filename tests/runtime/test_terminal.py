import pytest

from qwd.runtime import terminal
from qwd.runtime.terminal import Progress, Stages


@pytest.fixture
def shown(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(terminal, "on_terminal", lambda: True)
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    return lambda: capsys.readouterr().err


def test_only_the_outermost_bar_is_shown(shown):
    with Progress("Outer", 2) as outer, Progress("Inner", 2) as inner:
        outer.advance()
        inner.advance()
    text = shown()
    assert ("Outer" in text, "Inner" in text) == (True, False)


def test_stages_share_one_line_under_a_title(shown):
    with Stages("Run 2: "), Stages("unseen"):
        for name in ("Reading", "Scoring"):
            with Progress(name, 2) as stage, Progress("Inner", 2) as inner:
                stage.advance()
                inner.advance()
    text = shown()
    assert "Run 2: Reading" in text
    assert "Run 2: Scoring" in text
    assert ("Inner" in text, "unseen" in text) == (False, False)
