"""Studies: truths × methods × repeats, stored cell by cell and ranked."""

from .cell import Cell
from .differences import Difference
from .kept import KeptLandmarks
from .plan import Condition, Plan, Slot
from .ranking import Measure, Ranking, Standing, rank
from .results import Study
from .runner import run_study
from .store import load_study

__all__ = [
    "Cell",
    "Condition",
    "Difference",
    "KeptLandmarks",
    "Measure",
    "Plan",
    "Ranking",
    "Slot",
    "Standing",
    "Study",
    "load_study",
    "rank",
    "run_study",
]
