"""Networks, and how they are found, saved and trained."""

import os

# PyTorch maps each large tensor afresh, and huge pages spare it most of the page faults.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
