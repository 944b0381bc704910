"""What a launcher says of this process, which is known before any process group is made."""

import os


def has_other_ranks() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def is_first_rank() -> bool:
    return int(os.environ.get("RANK", 0)) <= 0
