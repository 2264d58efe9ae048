"""A full-duplex spoken dialogue server."""

import os

# Both libraries read these when they are imported, in this process and in the ones that it starts.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# NumPy's few small products are quicker on one thread than with a second pool spinning beside the models'.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
