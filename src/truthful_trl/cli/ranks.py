"""Commands under `accelerate launch`."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from accelerate import PartialState


@contextmanager
def ranks_released() -> Iterator[None]:
    """Ends the process group after work whose objects are all out of scope by then."""
    yield
    # The trainer must go first. If DDP drops the last reference to a process group, it waits for the group's threads
    # while holding the GIL, which one of them may need.
    gc.collect()
    PartialState().destroy_process_group()
