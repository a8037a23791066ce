"""The Monte Carlo study of Jacho-Chávez (2008), Section 3, on its design or on your own.

`python -m knnidw.simulation` runs it from the command line.
"""

from ._run import paper_design, run
from ._study import Study

__all__ = ["Study", "paper_design", "run"]
