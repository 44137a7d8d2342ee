import io
import logging

import pytest

from gait import terminal
from gait.progress import PROGRESS, log
from tests.running import gait


@pytest.fixture
def written(monkeypatch):
    def show(is_a_terminal):
        stream = io.StringIO()
        monkeypatch.setattr(stream, "isatty", lambda: is_a_terminal)
        monkeypatch.setattr("sys.stderr", stream)
        monkeypatch.setattr(log, "handlers", [terminal.Terminal()])
        board = terminal.JobBoard(2)
        with board.showing("first"), board.showing("second"):
            for batch in range(50):
                board.hear("first", PROGRESS, f"{batch} batches")
            board.hear("second", logging.INFO, "A result.")
        board.close()
        return stream.getvalue()

    return show


def test_a_terminal_gets_one_live_line_for_all_jobs(written):
    text = written(True)
    assert "0 of 2 jobs done. first 49 batches; second" in text
    assert text.count("\n") == 1 and text.endswith("\r\x1b[K")


def test_a_file_gets_messages_and_few_progress_lines(written):
    assert written(False) == "[second] A result.\n"


def test_the_version():
    assert gait("--version").out.startswith("multiview-gait 0.")
