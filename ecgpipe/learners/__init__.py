"""scikit-learn estimators. No files, no printing."""
