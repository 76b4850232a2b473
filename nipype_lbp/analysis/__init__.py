"""A whole analysis: from files of features to scores, models and a report."""

# Raise this whenever the same features give other scores, so that no cache serves the old ones.
ANALYSIS_VERSION = 3

MIN_A_CLASS = 3
EXCLUDED_COLUMNS = ["participant_id", "session_id", "file", "label", "reason"]
