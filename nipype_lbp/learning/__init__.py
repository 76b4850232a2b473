"""Estimators, folds, scores and model files. Knows no images."""

from nipype_lbp.lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "estimators.forest": ["BestFirstForest", "RandomForest"],
        "estimators.linear_svm": ["FisherSVC", "LinearSVM", "TTestSVC"],
        "estimators.network": ["BayesianNetwork"],
        "estimators.rbf_svm": ["GridRBFSVC"],
        "estimators.selection": ["FisherSelector", "TTestSelector"],
        "linear": ["RidgeDiscriminant"],
        "folds": ["stratified_folds"],
    },
)
