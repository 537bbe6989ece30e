"""One small script for each rule: read files, call the library, write files."""

import gc
import sys

# `python -m` imports this package before the script, so all its imports are recorded.
if sys.argv[0] == "-m":
    from mdlstudy.study.execution.recorder import RECORDER

    RECORDER.start()
    # Garbage collection among the libraries' objects would take a fifth of a short job.
    gc.set_threshold(200_000)
