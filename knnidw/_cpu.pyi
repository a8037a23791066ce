RUNNABLE: tuple[str, ...]
