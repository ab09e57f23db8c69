"""On the PYTHONPATH, this sets a process's clock off by the seconds in the file that SKEW_FILE names."""

import os
import time
from pathlib import Path

_true_time = time.time
time.time = lambda: _true_time() + float(Path(os.environ["SKEW_FILE"]).read_text())
