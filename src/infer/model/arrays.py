"""Names for the array types that the numerical layers share."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

# Added to every factor that can be exactly zero. Derivatives are taken as product / factor, which
# then stays exact, while the yields move by far less than rounding.
ALMOST_ZERO = 1e-60
