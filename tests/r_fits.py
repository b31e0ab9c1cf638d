"""Fits by R's own packages, for tests to compare with."""

import json
import subprocess

import numpy as np


def in_r(rscript, expression, **columns):
    """The value of an R expression in the columns, with its vectors and matrices as arrays."""
    script = (
        'invisible(list2env(jsonlite::fromJSON(file("stdin")), globalenv())); '
        f"cat(jsonlite::toJSON({{{' '.join(expression.split())}}}, digits = NA))"
    )
    listed = json.dumps({name: np.asarray(values).tolist() for name, values in columns.items()})
    output = subprocess.run([rscript, "-e", script], input=listed, capture_output=True, text=True, check=True).stdout
    return json.loads(
        output, object_hook=lambda part: {k: v if isinstance(v, dict) else np.array(v) for k, v in part.items()}
    )


def served(rscript, function):
    """The command that offers an R function to `mlecheck.check`."""
    return [rscript, "-e", f'source(Sys.getenv("MLECHECK_R")); mlecheck_serve({" ".join(function.split())})']


def published(shared, *models):
    """The entries of models.json for these models."""
    return [entry for entry in json.loads((shared / "data/models.json").read_text()) if entry["model"] in models]
