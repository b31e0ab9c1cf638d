"""The `mlecheck` program."""

import atexit
import gc


def run() -> None:
    # Importing scipy makes many objects and no garbage. Searching them, also at exit, is a tenth of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from mlecheck.cli import main

    main(prog_name="mlecheck")


if __name__ == "__main__":
    run()
