"""What each rank does in test_ranks.py. Imports are slow, so one launch does it all."""

import json
import os
import signal
import sys
import time
from pathlib import Path

from graphbias.cli.main import app
from graphbias.data.runs import Trial
from graphbias.training import ranks


def die_after_a_cell():
    """The second rank is killed once each rank has finished a cell, and neither finishes more."""
    write = Trial.write

    def last_write(cell, *contents):
        write(cell, *contents)
        while ranks.is_first() or len(list(cell.folder.parent.glob("[!.]*"))) < 2:
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGKILL)

    Trial.write = last_write


if __name__ == "__main__":
    *commands, fatal = json.loads(Path(sys.argv[1]).read_text())
    with ranks.joined():
        for command in commands:
            assert not app(command, standalone_mode=False)
            ranks.gathered(None)
        die_after_a_cell()
        app(fatal)
