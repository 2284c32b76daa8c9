"""The networks, the blocks they share and their checkpoints."""

import os

# Both libraries send usage statistics unless these are set before they load, and torch,
# transformers and accelerate load them unasked.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
