"""The `pulmoscan` command."""

import gc
import os
import sys


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "pulmoscan.settings")
    if sys.argv[1:2] != ["train"]:
        # Each film has one core. A pool of BLAS threads for each would only fight over them.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # Starting up, and each query, make many objects and few cycles.
    from django.core.management import execute_from_command_line

    execute_from_command_line(["pulmoscan", *sys.argv[1:]])


if __name__ == "__main__":
    main()
