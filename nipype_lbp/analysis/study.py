"""The inputs of an analysis, and the matrices made from them."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nipype_lbp.errors import InputError
from nipype_lbp.learning.cohort import COVARIATE, SITE_BASELINE, Block, Cohort
from nipype_lbp.learning.linear import WIDE, RidgeDiscriminant, column_means, spread_columns
from nipype_lbp.learning.site_baseline import SiteDiscriminant
from nipype_lbp.learning.validation import workers
from nipype_lbp.methods import Method
from nipype_lbp.methods.stored import read_columns, read_features


@dataclass(frozen=True)
class Study:
    """`features` has, for each row of `samples`, its files by method name.

    Beside the columns of `Cohort.from_table`, `samples` may have `session_id`, a
    `scanner:<modality>` for each modality, and `images`: hashes of the person's images, used or
    not, with spaces between. `provenance` is stored in the models, and `preamble` opens the
    methods text.
    """

    name: str
    samples: pd.DataFrame
    features: list[dict[str, list[Path]]]
    classes: list[str]
    methods: list[Method]
    excluded: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)
    preamble: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    threads: int = 1
    _small: dict[str, NDArray[Any]] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if len(self.samples) != len(self.features):
            raise InputError(f"{len(self.samples)} samples, but {len(self.features)} feature sets.")
        if "participant_id" not in self.samples or (self.text("participant_id") == "").any():
            raise InputError("Every sample needs a participant_id.")

    @cached_property
    def cohort(self) -> Cohort:
        return Cohort.from_table(self.samples, self.classes)

    def text(self, column: str) -> NDArray[np.str_]:
        return self.samples.reindex(columns=[column])[column].fillna("").to_numpy(str)

    @property
    def covariates(self) -> list[str]:
        return [name.removeprefix(COVARIATE) for name in self.samples if name.startswith(COVARIATE)]

    @property
    def images(self) -> list[set[str]]:
        return [set(hashes.split()) for hashes in self.text("images").tolist()]

    def has(self, method: Method) -> NDArray[np.bool_]:
        return np.array([method.name in files for files in self.features])

    @cached_property
    def modalities(self) -> dict[str, NDArray[np.bool_]]:
        """Which rows have features of each modality."""
        found: dict[str, NDArray[np.bool_]] = {}
        for method in self.methods:
            found[method.modality] = found.get(method.modality, False) | self.has(method)
        return found

    def columns(self, method: Method) -> list[str]:
        return next((read_columns(f[method.name]) for f in self.features if method.name in f), [])

    def scanner(self, modality: str) -> NDArray[np.str_]:
        """Two sites may own scanners of one model, and one site may own two."""
        parts = zip(self.cohort.site, self.text(f"scanner:{modality}"), strict=True)
        return np.array([" / ".join(dict.fromkeys(filter(None, pair))) for pair in parts])

    def block(self, method: Method, *, harmonise: bool = True) -> Block:
        return Block(
            name=method.name,
            load=partial(self._matrix, method),
            present=self.has(method),
            estimator=method.estimator(),
            modality=method.modality,
            scanner=self.scanner(method.modality) if harmonise else np.full(len(self.cohort), ""),
            smote=method.smote,
            copies=method.copies,
        )

    def table_baselines(self) -> list[Block]:
        """Age and sex; site and missing modalities. One that does not vary is left out."""
        site = np.equal.outer(self.cohort.site, np.unique(self.cohort.site))
        origin = np.column_stack([site, *self.modalities.values()]).astype(float)
        baselines = [
            ("demographics", self.cohort.demographics, RidgeDiscriminant()),
            (SITE_BASELINE, origin, SiteDiscriminant()),
        ]
        everyone = np.ones(len(self.cohort), bool)
        return [
            Block(name, X.copy, everyone, estimator)
            for name, X, estimator in baselines
            if pd.DataFrame(X).nunique().max() > 1
        ]

    def small_matrix(self, method: Method) -> NDArray[Any]:
        """The method's rows without gaps, and only some columns if it is voxel-wise."""
        if method.name not in self._small:
            self._matrix(method)
        return self._small[method.name]

    def _matrix(self, method: Method) -> NDArray[np.float32]:
        rows, columns = np.flatnonzero(self.has(method)), self.columns(method)
        width = len(read_features(method, self.features[rows[0]][method.name]))
        X = np.zeros((len(self.features), width), np.float32)

        def fill(row: int) -> None:
            files = self.features[row][method.name]
            values = read_features(method, files)
            if len(values) != width or read_columns(files) != columns:
                raise InputError(
                    f"{files[0]} has other features than the other {method.name} files."
                )
            if np.isinf(values).any() or (width > WIDE and np.isnan(values).any()):
                raise InputError(f"{files[0]} has values that are not finite.")
            X[row] = values

        with workers(self.threads) as spread:
            list(spread(fill, rows))
        own = X[:, : width // (method.copies + 1)]
        small = (spread_columns(own) if width > WIDE else own)[rows]
        self._small[method.name] = np.where(np.isnan(small), column_means(small), small)
        return X
