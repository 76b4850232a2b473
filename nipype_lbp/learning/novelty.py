"""How far a scan's features lie from those of the training scans."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.learning.linear import spread_columns, varies

MAX_Z = 10.0


@dataclass(frozen=True)
class Novelty:
    """The root mean square of a scan's z-scores, over a limit that training scans rarely pass."""

    mean: NDArray[np.float64]
    gain: NDArray[np.float64]
    limit: float

    @classmethod
    def fit(cls, X: NDArray[Any]) -> Self:
        sample = spread_columns(X).astype(float)
        mean, sd = sample.mean(axis=0), sample.std(axis=0)
        gain = np.divide(1, sd, out=np.zeros_like(sd), where=varies(sd, mean))
        distances = cls(mean, gain, 1.0).distance(X)
        low, middle, high = np.percentile(distances, [25, 50, 75])
        return cls(mean, gain, float(max(high + 3 * (high - low), 1.5 * middle, 1e-6)))

    def distance(self, X: NDArray[Any]) -> NDArray[np.float64]:
        """Above 1 is far."""
        z = np.clip((spread_columns(X) - self.mean) * self.gain, -MAX_Z, MAX_Z)
        return np.sqrt(np.mean(z**2, axis=1)) / self.limit
