"""Predict with a random forest that XGBoost trained, without XGBoost."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from hptclassify.ensemble.voting import softmax
from hptclassify.labels import LABELS


class Forest(NamedTuple):
    """The nodes of all trees, end to end. A leaf is its own child, and its `split` is its value."""

    roots: np.ndarray
    classes: np.ndarray  # the class that each tree adds to
    feature: np.ndarray
    split: np.ndarray
    left: np.ndarray
    right: np.ndarray

    @classmethod
    def load(cls, path: Path) -> "Forest":
        return cls(**load_file(path))

    def predict(self, probabilities: np.ndarray) -> np.ndarray:
        features = probabilities.reshape(len(probabilities), -1).astype(np.float32)
        nodes = np.tile(self.roots, (len(features), 1))
        for _ in range(len(self.split)):
            below = np.take_along_axis(features, self.feature[nodes], 1) < self.split[nodes]
            nodes, parents = np.where(below, self.left[nodes], self.right[nodes]), nodes
            if (nodes == parents).all():
                break
        leaves = self.split[nodes].astype(float)
        return softmax(np.stack([leaves[:, self.classes == label].sum(1) for label in range(len(LABELS))], 1))
