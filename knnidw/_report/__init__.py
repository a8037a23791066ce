"""How every result is shown: as a table, a data frame or a figure. Users' labels stay text."""

from .._extras import import_extra
from .tables import Summary, frame, rounded, table

__all__ = ["Summary", "frame", "import_extra", "rounded", "table"]
