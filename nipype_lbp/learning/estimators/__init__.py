"""The papers' selectors and classifiers, as scikit-learn estimators.

Every `fit` takes `groups`, the person of each row. Inner folds keep a person together, and each
of a person's n rows weighs 1/n. Fitted state is plain arrays, so a model file needs no code.
"""
