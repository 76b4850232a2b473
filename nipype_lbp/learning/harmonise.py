"""ComBat (Johnson 2007) in a form that can be applied to a scan whose label is unknown."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.learning.cohort import Cohort
from nipype_lbp.learning.linear import column_chunks, varies

Array = NDArray[Any]

MIN_A_SCANNER = 3
MAX_RESCALING = 4.0


@dataclass(frozen=True)
class Harmoniser:
    """A shift and a scale for each scanner and feature.

    They are estimated with class, age and sex in the model, so that they take no disease with them.
    Scanners that are unknown, or had fewer than `MIN_A_SCANNER` people, get no correction.
    """

    scanners: list[str]
    shift: Array
    scale: Array
    mean: Array
    sd: Array
    control_mean: Array
    demographic_mean: Array
    demographic_slopes: Array

    @classmethod
    def fit(cls, X: Array, scanner: Array, cohort: Cohort) -> Self:
        names, batch = np.unique(scanner, return_inverse=True)
        weights = cohort.weights
        members = np.eye(len(names))[batch]
        people = weights @ members
        demographic_mean = np.ma.masked_invalid(cohort.demographics).mean(axis=0).filled(0.0)
        design = np.column_stack(
            [
                members,
                np.eye(len(cohort.classes))[cohort.y][:, 1:] - cohort.prevalence[1:],
                np.nan_to_num(cohort.demographics - demographic_mean),
            ]
        )
        # Where class and scanner cannot be told apart, the difference goes to the scanner.
        penalty = np.diag(1e-3 * (np.arange(design.shape[1]) >= len(names)))
        solver = np.linalg.solve((design.T * weights) @ design + penalty, design.T * weights)

        mean = (weights / weights.sum()).astype(X.dtype) @ X
        coefficients = np.empty((design.shape[1], X.shape[1]), X.dtype)
        squares = np.empty((len(names), X.shape[1]), X.dtype)
        solver, design, summer = (m.astype(X.dtype) for m in (solver, design, members.T * weights))
        for columns in column_chunks(X):
            residual = X[:, columns] - mean[columns]
            coefficients[:, columns] = solver @ residual
            residual -= design @ coefficients[:, columns]
            squares[:, columns] = summer @ np.square(residual, out=residual)

        freedom = max(weights.sum() - design.shape[1], 1.0)
        sd = np.sqrt(squares.sum(axis=0) / float(freedom))
        sd[~varies(sd, mean)] = 0
        offsets, class_effects, slopes = np.split(coefficients, [len(names), -2])
        known = (
            np.flatnonzero(people > MIN_A_SCANNER - 0.5) if len(names) > 1 else np.array([], int)
        )
        shift, scale = np.empty((2, len(known), X.shape[1]), X.dtype)
        for row, b in enumerate(known):
            shift[row], scale[row] = _shrunken(offsets[b], squares[b], people[b], sd)
        return cls(
            scanners=names[known].tolist(),
            shift=shift,
            scale=scale,
            mean=mean,
            sd=sd,
            control_mean=mean - cohort.prevalence[1:].astype(X.dtype) @ class_effects,
            demographic_mean=demographic_mean,
            demographic_slopes=slopes.copy(),
        )

    def adapted(self, X: Array, scanner: Array, controls: Cohort) -> Self:
        """With terms for the scanners of these controls, which move them onto the training
        controls of the same age and sex."""
        terms = dict(zip(self.scanners, zip(self.shift, self.scale, strict=True), strict=True))
        demographics = np.nan_to_num(controls.demographics - self.demographic_mean)
        residual = X - self.control_mean - demographics @ self.demographic_slopes
        for name in np.unique(scanner):
            weights = controls.weights * (scanner == name)
            people = weights.sum()
            if people > MIN_A_SCANNER - 0.5:
                offset = weights @ residual / people
                squares = weights @ (residual - offset) ** 2
                shift, scale = _shrunken(offset, squares, people, self.sd)
                # `apply` rescales about the mean of all classes, not about that of the controls.
                terms[str(name)] = shift + (self.control_mean - self.mean) * (1 - scale), scale
        shifts, scales = (
            np.array([term[part] for term in terms.values()], X.dtype) for part in (0, 1)
        )
        return replace(self, scanners=list(terms), shift=shifts, scale=scales)

    def apply(self, X: Array, scanner: Array) -> None:
        """Correct `X` in place. Each row's result depends on that row alone."""
        for name, shift, scale in zip(self.scanners, self.shift, self.scale, strict=True):
            gain = 1 / scale
            offset = self.mean - (self.mean + shift) * gain
            for row in np.flatnonzero(scanner == name):
                X[row] *= gain
                X[row] += offset


def _shrunken(offset: Array, squares: Array, people: float, sd: Array) -> tuple[Array, Array]:
    """One scanner's empirical-Bayes shift and scale, with priors taken across features.

    Unlike Johnson's, the priors' spread leaves out what sampling alone would give. With his, a
    site of five people adds more noise than it removes.
    """
    shift, scale = offset.copy(), np.ones_like(offset)
    free = sd > 0
    if free.sum() < 2:
        return shift, scale
    freedom = float(people) - 1
    location, variance = offset[free] / sd[free], squares[free] / sd[free] ** 2 / freedom

    typical = variance.mean()
    sampling = 2 * np.mean(variance**2) / (freedom + 2)
    trust = max(1 - sampling / max(variance.var(), 1e-12), 0)
    variance = np.clip(typical + trust * (variance - typical), MAX_RESCALING**-2, MAX_RESCALING**2)

    sampling = variance / float(people)
    spread = max(location.var() - sampling.mean(), 0)
    location = location.mean() + spread / (spread + sampling) * (location - location.mean())
    shift[free], scale[free] = location * sd[free], np.sqrt(variance)
    return shift, scale


def score_offsets(scores: Array, scanner: Array, cohort: Cohort) -> dict[str, Array]:
    """What is left of each scanner in out-of-fold scores, given the class.

    ComBat leaves each site the class effect that it saw in training, chance part and all. A site of
    mostly patients then scores high with no disease in the images. Held-out scores show how much.
    """
    known = ~np.isnan(scores[:, 0])
    names, batch = np.unique(scanner[known], return_inverse=True)
    if len(names) < 2:
        return {}
    scores, people = scores[known], cohort.take(known)
    weights, members = people.weights, np.eye(len(names))[batch]
    design = np.column_stack([members, np.eye(len(people.classes))[people.y]])
    size = weights @ members
    ridge = np.full(design.shape[1], 1e-6)
    spread = noise = 1.0
    # Scanners are random effects, so that a small one moves only as far as its evidence goes.
    for _ in range(8):
        ridge[: len(names)] = noise / spread
        inverse = np.linalg.inv((design.T * weights) @ design + np.diag(ridge))
        effects = inverse @ (design.T * weights) @ scores
        used = len(ridge) - inverse.diagonal() @ ridge
        noise = weights @ np.mean((scores - design @ effects) ** 2, axis=1)
        noise = noise / max(size.sum() - used, 1) + 1e-12
        free = max(used - len(people.classes), 1e-6)
        spread = np.mean(effects[: len(names)] ** 2, axis=1).sum() / free + 1e-12
    return dict(zip(names.tolist(), effects, strict=False))
