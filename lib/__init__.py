import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
"""The type of every array of numbers here."""
