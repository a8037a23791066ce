"""`estimate` and `average`. The method is in the core: this reads, describes and presents.

calls        the two functions
sample       the rows, gathered by group, and what is asked of them
answer       one call of the core, and what it returns
support      what every kind of support does. The kinds are `box`, `windows`, `region`, `polygon`
             and `population`; `globe` puts them on the sphere, and `stated` tells them apart
blocks       fits nodes to the edge of a shape
steps        exact sums for a y that is held, or constant over periods
figures      what all results share; `result` is one of them, and `results` many
drawing      their plots; `student` gives their intervals
"""

from .calls import average, estimate
from .population import Population
from .region import Region
from .result import Estimate
from .results import Estimates

__all__ = ["Estimate", "Estimates", "Population", "Region", "average", "estimate"]
