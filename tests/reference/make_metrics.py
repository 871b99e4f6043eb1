"""Writes metrics.json: scikit-learn's and SciPy's values of the calibration metrics."""

import json
import pathlib

import numpy as np
from scipy import optimize, special
from sklearn import calibration, metrics

ROWS, CLASSES, BINS = 60, 3, 5

random = np.random.default_rng(1)
labels = random.integers(CLASSES, size=ROWS)
one_hot = np.eye(CLASSES)[labels]
logits = np.round(2 * random.normal(size=(ROWS, CLASSES)) + 3 * one_hot, 2)
probabilities = special.softmax(logits, axis=1)
confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
accuracies, confidences = calibration.calibration_curve(right, confidence, n_bins=BINS)
counts = np.histogram(confidence, np.linspace(0, 1, BINS + 1))[0]
tied = np.round(logits[:, 0])
false_rates, true_rates, _ = metrics.roc_curve(labels == 0, tied, drop_intermediate=False)
targets = (ROWS * one_hot + 1 / CLASSES) / (ROWS + 1)
temperature = optimize.minimize_scalar(
    lambda t: -(targets * special.log_softmax(logits / t, axis=1)).sum(),
    bounds=(0.1, 10),
    options={"xatol": 1e-9},
).x

values = {
    "logits": logits.ravel().tolist(),
    "labels": labels.tolist(),
    "log_loss": metrics.log_loss(labels, probabilities),
    "brier": metrics.brier_score_loss(labels, probabilities),
    "accuracies": accuracies.tolist(),
    "confidences": confidences.tolist(),
    "calibration_error": np.average(abs(accuracies - confidences), weights=counts[counts > 0]),
    "fpr": [[rate, false_rates[np.argmax(true_rates >= rate)]] for rate in (0, 0.5, 0.8, 0.95, 1)],
    "temperature": temperature,
}
pathlib.Path(__file__).with_name("metrics.json").write_text(json.dumps(values) + "\n")
