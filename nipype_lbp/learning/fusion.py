"""Turning the scores of one or more branches into calibrated probabilities."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from nipype_lbp.learning.cohort import Cohort
from nipype_lbp.learning.folds import stratified_folds

Array = NDArray[Any]

# A useless branch keeps a little slope. With none, or a negative one, cross-validated scores would
# be ranked by each fold's intercept, which moves against the held-out labels.
MIN_SLOPE = 0.1
SLOPE_PENALTY = 0.25
WEIGHT_PENALTY = 8.0
MIN_PEOPLE_WITH_ALL = 5
WEIGHT_FOLDS = 5


@dataclass(frozen=True)
class Combiner:
    """Weights and calibration, fitted on inner out-of-fold scores of shape (branch, row, class).

    There is one set for each combination of modalities, so that a person with only a T1w is judged
    by weights learned for the T1w alone. All sets share one prevalence, so lacking a scan is never
    evidence of a class.
    """

    modalities: list[str]
    combinations: Array
    weights: Array
    intercepts: Array
    prevalence: Array

    @classmethod
    def fit(cls, scores: Array, modalities: list[str], cohort: Cohort) -> Self:
        names = sorted(set(modalities))
        chosen = [c for size in range(len(names)) for c in combinations(names, size + 1)]
        members = np.array([np.isin(modalities, subset) for subset in chosen])
        has = _has_modality(scores, modalities)
        weights = np.zeros(members.shape)
        intercepts = np.zeros((len(members), len(cohort.classes)))
        for index, member in enumerate(members):
            rows = has[member].all(axis=0)
            if cohort.take(rows).people_by_class.min() < MIN_PEOPLE_WITH_ALL:
                rows = has[member].any(axis=0)
            people = cohort.take(rows)
            if people.people_by_class.min() == 0:
                weights[index, member] = MIN_SLOPE / member.sum()
                continue
            known = np.nan_to_num(scores[member][:, rows])
            weights[index, member], intercepts[index] = _weigh_and_calibrate(known, people)
        return cls(modalities, members, weights, intercepts, cohort.prevalence)

    def probabilities(self, scores: Array) -> Array:
        """NaN for a row that no branch scored."""
        has = _has_modality(scores, self.modalities)
        result = np.full(scores.shape[1:], np.nan)
        for member, weights, intercept in zip(
            self.combinations, self.weights, self.intercepts, strict=True
        ):
            rows = (member == has.T).all(axis=1)
            evidence = np.tensordot(weights, np.nan_to_num(scores[:, rows]), 1) + intercept
            result[rows] = softmax(evidence + np.log(self.prevalence), axis=1)
        return result

    def predicted(self, probabilities: Array) -> Array:
        """The class most raised above its prevalence. Plain argmax would miss a rare class."""
        return np.round(np.nan_to_num(probabilities) / self.prevalence, 9).argmax(axis=1)

    @property
    def shares(self) -> Array:
        """Each branch's share of the weight, for a person who has every modality."""
        return self.weights[-1] / self.weights[-1].sum()


def _has_modality(scores: Array, modalities: list[str]) -> Array:
    """For each branch and row, whether any branch of that modality has a score."""
    return np.equal.outer(modalities, modalities) @ ~np.isnan(scores[:, :, 0])


def _weigh_and_calibrate(scores: Array, people: Cohort) -> tuple[Array, Array]:
    weights = _weights(scores, people, np.ones(len(people), bool))
    fused = np.tensordot(weights, scores, 1)
    if len(scores) > 1:
        # Weights flatter the people they were fitted to, and most of all a rare class, whose
        # threshold would then be too high. So calibration sees each under the others' weights.
        fold = stratified_folds(people.y, people.person, WEIGHT_FOLDS, 0, people.site)
        for held in np.equal.outer(np.unique(fold), fold):
            if people.take(~held).people_by_class.min() > 0:
                fused[held] = np.tensordot(_weights(scores, people, ~held), scores[:, held], 1)
    one_site = np.zeros(len(people), int)
    slope, intercept = _logistic(fused[None], people, one_site, SLOPE_PENALTY, MIN_SLOPE)
    return weights * slope, intercept[0]


def _weights(scores: Array, people: Cohort, rows: Array) -> Array:
    """Positive weights, from the labels of `rows`, that give all the fused scores an SD of 1."""
    weights = gain = np.array([_gain(branch) for branch in scores])
    if len(scores) > 1:
        # An intercept for each site, dropped afterwards, denies weight to a branch that only
        # recognises the site. The strong penalty spreads weight over branches that agree.
        site = np.unique(people.site[rows], return_inverse=True)[1]
        scaled = scores[:, rows] * gain[:, None, None]
        weights = gain * _logistic(scaled, people.take(rows), site, WEIGHT_PENALTY, 0.01)[0]
    return weights * _gain(np.tensordot(weights, scores, 1))


def _gain(scores: Array) -> float:
    sd = float(np.sqrt(np.mean((scores - scores.mean(axis=0)) ** 2)))
    return 1 / sd if sd > 1e-9 else 1.0


def _logistic(
    scores: Array, people: Cohort, site: Array, penalty: float, least: float
) -> tuple[Array, Array]:
    """Class-balanced multinomial regression: a weight a branch, an intercept a site and class."""
    branches, _, classes = scores.shape
    truth, row_weights = np.eye(classes)[people.y], people.balanced_weights[:, None]
    at_site = np.eye(site.max() + 1)[site]
    penalties = np.r_[np.full(branches, penalty), np.full(at_site.shape[1] * classes, 0.1)]

    def loss(parameters: Array) -> tuple[float, Array]:
        intercepts = parameters[branches:].reshape(-1, classes)
        log_p = log_softmax(np.tensordot(parameters[:branches], scores, 1) + intercepts[site], 1)
        error = row_weights * (np.exp(log_p) - truth)
        gradient = np.r_[np.tensordot(scores, error, 2), (at_site.T @ error).ravel()]
        value = -(row_weights * truth * log_p).sum() + penalties @ parameters**2 / 2
        return value, gradient + penalties * parameters

    lower = np.r_[np.full(branches, least), np.full(len(penalties) - branches, -np.inf)]
    bounds = [(low, np.inf) for low in lower]
    best = minimize(loss, np.maximum(lower, 0), jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:branches], best[branches:].reshape(-1, classes)
