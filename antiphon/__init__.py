"""A full-duplex spoken dialogue server."""

import os

# Both libraries read these when they are imported, in this process and in the ones that it starts.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
