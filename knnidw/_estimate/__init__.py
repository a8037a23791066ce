"""`estimate` and `average`. docs/method.md gives the formulas under the names of these modules.

support      what the caller says about the support
scalar       weights for scalar x, on the `line` whose `gaps` are judged; `intervals` for a Region
vector       weights for vector x: `sites` interpolate onto the `probes` of a `domain`, then come
             `sharing` and `calibration`; `emptiness` finds what holds no data
ladder       what both supply, and the choice of k from it
result       the answer, with `student` for its interval and `display` to show it
"""

from .calls import average, estimate
from .result import Estimate
from .support import Region

__all__ = ["Estimate", "Region", "average", "estimate"]
