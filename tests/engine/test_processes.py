"""Ctrl-C stops the processes of the interrupted work, and none of the caller's."""

import queue
import subprocess
import sys

import pytest

from funcreg.engine import processes


@pytest.fixture
def sleeper():
    started = []

    def start(argument):
        started.append(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(20)", str(argument)]))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_an_interrupted_loop_stops_only_its_own_children(sleeper, monkeypatch):
    running, statuses = queue.Queue(), []

    def job(task):
        with processes.working_folder() as folder:
            child = sleeper(folder / "data.json")
            running.put(child)
            statuses.append(child.wait())
        with processes.working_folder():
            statuses.append("went on to another run")

    def interrupt(futures, unit):
        running.get()
        raise KeyboardInterrupt

    monkeypatch.setattr(processes, "_wait_for", interrupt)
    with processes.working_folder() as of_another_fit:
        bystanders = [sleeper("notes/funcreg-results.csv"), sleeper(of_another_fit / "data.json")]
        with pytest.raises(KeyboardInterrupt):
            processes.run_all(job, [1], None, "fold")
        assert [process.poll() for process in bystanders] == [None, None]
    assert len(statuses) == 1 and statuses[0] != 0
