"""ComBat (Johnson 2007) in a form that can be applied to a scan whose label is unknown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.compiled import check_shapes, kernel
from nipype_lbp.learning.cohort import Cohort
from nipype_lbp.learning.scanner_effects import Estimates, Regression, priors, shrunken

Array = NDArray[Any]

MIN_A_SCANNER = 3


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
    def joined(cls, parts: Sequence[Self]) -> Self:
        """From fits to consecutive runs of columns."""
        names = ("shift", "scale", "mean", "sd", "control_mean", "demographic_slopes")
        whole: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts], axis=-1) for name in names
        }
        return replace(parts[0], **whole)

    def adapted(self, X: Array, scanner: Array, controls: Cohort) -> Self:
        """With terms for the scanners of these controls, which move them onto the training
        controls of the same age and sex."""
        terms = dict(zip(self.scanners, zip(self.shift, self.scale, strict=True), strict=True))
        demographics = np.nan_to_num(controls.demographics - self.demographic_mean)
        residual = X - self.control_mean - demographics @ self.demographic_slopes
        for name in np.unique(scanner):
            weights = controls.weights * (scanner == name)
            people = weights.sum(keepdims=True)
            if people > MIN_A_SCANNER - 0.5:
                offset = weights[None] @ residual / people
                found = offset, weights[None] @ (residual - offset) ** 2, people, self.sd
                [shift], [scale] = shrunken(*found, priors(*found))
                # `apply` rescales about the mean of all classes, not about that of the controls.
                terms[str(name)] = shift + (self.control_mean - self.mean) * (1 - scale), scale
        shifts, scales = (
            np.array([term[part] for term in terms.values()], X.dtype) for part in (0, 1)
        )
        return replace(self, scanners=list(terms), shift=shifts, scale=scales)

    def apply(self, X: Array, scanner: Array) -> None:
        """Correct `X` in place. Each row's result depends on that row alone."""
        if self.scanners:
            terms = len(self.scanners), X.shape[1]
            check_shapes(
                (self.shift, terms),
                (self.scale, terms),
                (self.mean, terms[1:]),
                (scanner, (len(X),)),
            )
            _correct(X, np.equal.outer(self.scanners, scanner), self.mean, self.shift, self.scale)


@kernel
def _correct(X: Array, members: Array, mean: Array, shift: Array, scale: Array) -> None:
    for batch in np.flatnonzero(members.sum(axis=1)):
        gain = np.float32(1) / scale[batch]
        offset = mean - (mean + shift[batch]) * gain
        for row in np.flatnonzero(members[batch]):
            for at in range(X.shape[1]):
                X[row, at] = X[row, at] * gain[at] + offset[at]


class Combat:
    """Fits a `Harmoniser` to some people's features.

    Priors come from the features being fitted, or else from those in `sample`. A feature's terms
    then do not depend on which others are fitted with it.
    """

    def __init__(self, scanner: Array, cohort: Cohort, sample: Array | None = None) -> None:
        self._regression, self._prevalence = Regression(scanner, cohort), cohort.prevalence
        people = self._regression.people
        self._known = (people > MIN_A_SCANNER - 0.5) & (len(people) > 1)
        self._priors = None
        if sample is not None and self._known.any():
            self._priors = priors(*self._evidence(self._regression.fit(sample)))

    def fit(self, X: Array) -> Harmoniser:
        estimates = self._regression.fit(X)
        found = self._evidence(estimates)
        shift, scale = shrunken(*found, priors(*found) if self._priors is None else self._priors)
        class_effects, slopes = estimates.effects[:-2], estimates.effects[-2:]
        return Harmoniser(
            scanners=self._regression.scanners[self._known].tolist(),
            shift=shift,
            scale=scale,
            mean=estimates.mean,
            sd=estimates.sd,
            control_mean=estimates.mean - self._prevalence[1:].astype(X.dtype) @ class_effects,
            demographic_mean=self._regression.demographic_mean,
            demographic_slopes=slopes.copy(),
        )

    def _evidence(self, estimates: Estimates) -> tuple[Array, Array, Array, Array]:
        known, people = self._known, self._regression.people
        return estimates.offsets[known], estimates.squares[known], people[known], estimates.sd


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
