"""Comparisons of training methods, each small enough for a CPU. `replicate.py` runs them."""

from . import faithrl, rubric, sopo, squad, truthrl

STUDIES = {
    "truthrl": truthrl.STUDY,
    "faithrl": faithrl.STUDY,
    "rubric": rubric.STUDY,
    "sopo": sopo.STUDY,
    "squad": squad.STUDY,
}
