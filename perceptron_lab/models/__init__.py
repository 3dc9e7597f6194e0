"""Trained models: prediction, saved files, and the scikit-learn estimator."""
