"""Write the C library, knnidw.c and knnidw.h, replacing any earlier copies."""

import argparse
import os
from importlib.resources import files
from pathlib import Path


def write(directory: str | os.PathLike[str]) -> list[Path]:
    """Writes the two files, replacing any earlier copies, and returns their paths."""
    paths = [Path(directory, name) for name in ("knnidw.c", "knnidw.h")]
    Path(directory).mkdir(parents=True, exist_ok=True)
    for path in paths:
        path.write_bytes((files(__package__) / "c" / "generated" / path.name).read_bytes())
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.vendor", description=__doc__)
    parser.add_argument("directory", help="where to write them; made if it does not exist")
    directory = parser.parse_args().directory
    try:
        print(*write(directory), sep="\n")
    except OSError as error:
        parser.exit(1, f"cannot write the C library to {directory}: {error}\n")


if __name__ == "__main__":
    main()
