"""On the Python path, it has a process answer SIGUSR1 with what it has allocated and not freed.

Resident memory also counts the freed pages that the allocator keeps, so it cannot tell a leak.
"""

import ctypes
import os
import signal
import sys
from pathlib import Path

FIELDS = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"


class HeapFigures(ctypes.Structure):
    """glibc's `struct mallinfo2`."""

    _fields_ = [(name, ctypes.c_size_t) for name in FIELDS.split()]


read_heap = ctypes.CDLL(None).mallinfo2
read_heap.restype = HeapFigures


def answer(*_: object) -> None:
    heap = read_heap()
    megabytes = (heap.uordblks + heap.hblkhd) / 1e6
    Path(os.environ["HEAP_PROBE_FILE"]).write_text(f"{megabytes} {sys.getallocatedblocks()}")


signal.signal(signal.SIGUSR1, answer)
