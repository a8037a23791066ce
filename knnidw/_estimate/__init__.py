"""`estimate` and `average`. docs/method.md gives the formulas under the names of these modules.

support      what the caller says about the support
scalar       weights for scalar x, with the guesses and checks of `gaps`
vector       weights for vector x, over a `domain` checked by `emptiness`, with `calibration`
ladder       what both supply, and the choice of k from it
result       the answer, with `student` for its interval and `display` to show it
"""

from .calls import average, estimate
from .result import Estimate
from .support import Region

__all__ = ["Estimate", "Region", "average", "estimate"]
