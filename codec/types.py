"""The array types that every part shares."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
