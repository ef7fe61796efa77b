import logging
import sys

from deroman.normalize import progress
from deroman.normalize.progress import Progress, shown


def test_a_log_gets_a_line_now_and_then(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(progress, "monotonic", lambda: now)
    with shown(), shown(), Progress("reading", 3000, "post") as reading:
        for _ in range(3):
            now += 6
            reading.advance(1000)
        logging.getLogger("deroman.models").info("done")
    assert capsys.readouterr().err == "reading: 2,000/3,000\ndone\n"


def test_a_terminal_gets_a_bar_only_while_progress_is_shown(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with Progress("hidden", 2, "task", announce=True):
        pass
    assert capsys.readouterr().err == ""
    with shown(), Progress("decode", 2, "task", announce=True):
        pass
    assert "decode:   0%" in capsys.readouterr().err
