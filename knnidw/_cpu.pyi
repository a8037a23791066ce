FEATURES: set[str]
NEEDS: dict[str, set[str]]
RUNNABLE: tuple[str, ...]
