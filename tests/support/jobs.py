"""What the cluster tests have Ray's workers import."""

import os
import signal
import time
import warnings
from pathlib import Path

from svmem import VideoError, VideoWarning
from svmem.selectors.merge import Merge


def act(deed):
    if deed == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if deed == "fail":
        raise VideoError("a bad video")
    if deed == "warn":
        warnings.warn("a damaged video", VideoWarning, stacklevel=1)
    return os.getpid()


def meet(folder):
    """Returns once two workers are at it, with the node's id."""
    import ray

    Path(folder, str(os.getpid())).touch()
    while len(list(folder.iterdir())) < 2:
        time.sleep(0.05)
    return ray.get_runtime_context().get_node_id()


class MergeThatIsKilled(Merge):
    """The first worker to reach its sixth frame and find the file `kill-me` dies."""

    def choose(self, frame):
        if self.seen == 5:
            try:
                Path("kill-me").unlink()
            except FileNotFoundError:
                pass
            else:
                os.kill(os.getpid(), signal.SIGKILL)
        return super().choose(frame)
