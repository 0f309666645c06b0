"""The array types that the numerical layers share, and how their memory is kept."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

# Added to every factor that can be exactly zero. Derivatives are taken as product / factor, which
# then stays exact, while the yields move by far less than rounding.
ALMOST_ZERO = 1e-60

# glibc hands freed memory back to the system beyond twice the largest block that it has freed, up
# to 32 MiB (mallopt(3)). Freeing one such block, untouched, saves every evaluation from faulting
# its temporaries in again, which would take as long as its arithmetic.
np.empty(31 * 2**20, dtype=np.uint8)
