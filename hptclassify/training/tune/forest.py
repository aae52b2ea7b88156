"""XGBoost's random forest over the members' probabilities (Upadhyay, Srivatsa and Mamidi 2022)."""

import json
import warnings

import numpy as np
import xgboost
from bayes_opt import BayesianOptimization

from hptclassify.ensemble.forest import Forest
from hptclassify.evaluation.metrics import confusion, macro_f1
from hptclassify.labels import LABELS
from hptclassify.training import recipe
from hptclassify.training.tune.voters import with_classes

_FOLDS = 4
_BOUNDS = {
    "trees": (20, 100),
    "max_depth": (2, 7),
    "subsample": (0.4, 0.95),
    "colsample_bynode": (0.2, 0.95),
    "min_child_weight": (0.5, 10),
    "balance": (0, 1),
}


def grow(features: np.ndarray, labels: np.ndarray, seed: int, **tuned: float) -> xgboost.Booster:
    """One boosting round of parallel trees at learning rate 1 is XGBoost's random forest."""
    weights = (len(labels) / np.bincount(labels)[labels]) ** tuned.pop("balance")
    trees, depth = round(tuned.pop("trees")), round(tuned.pop("max_depth"))
    options = {"objective": "multi:softprob", "num_class": len(LABELS), "learning_rate": 1.0, "base_score": 0.5}
    options |= {"num_parallel_tree": trees, "max_depth": depth, "reg_lambda": 1e-5, "seed": seed, "nthread": 1}
    return xgboost.train(options | tuned, xgboost.DMatrix(features, labels, weight=weights / weights.mean()), 1)


def flatten(booster: xgboost.Booster) -> Forest:
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    sizes = [len(tree["left_children"]) for tree in model["trees"]]
    roots = np.cumsum([0, *sizes[:-1]])

    def column(key: str) -> np.ndarray:
        return np.concatenate([tree[key] for tree in model["trees"]])

    def children(key: str) -> np.ndarray:
        return np.where(column(key) < 0, np.arange(sum(sizes)), column(key) + np.repeat(roots, sizes)).astype(np.int32)

    return Forest(
        roots.astype(np.int32),
        np.array(model["tree_info"], np.int8),
        column("split_indices").astype(np.int16),
        column("split_conditions").astype(np.float32),
        children("left_children"),
        children("right_children"),
    )


def train_forest(probabilities: np.ndarray, gold: np.ndarray, spec: recipe.Forest, seed: int) -> Forest:
    """Fit and tune by cross-validation within the dev rows, which no member has trained on."""
    features = probabilities.reshape(len(gold), -1).astype(np.float32)
    labels = with_classes(gold, probabilities)
    folds = np.argsort(np.argsort(labels, kind="stable")) % _FOLDS

    def merit(**tuned: float) -> float:
        predicted = np.zeros_like(labels)
        for held in (folds == fold for fold in np.unique(folds)):
            booster = grow(features[~held], labels[~held], seed, **tuned)
            predicted[held] = booster.inplace_predict(features[held]).argmax(1)
        return float(macro_f1(confusion(labels, predicted)))

    search = BayesianOptimization(merit, _BOUNDS, random_state=seed, verbose=0, allow_duplicate_points=True)
    with warnings.catch_warnings(action="ignore"):
        search.maximize(init_points=spec.starts, n_iter=spec.iterations)
    assert search.max is not None
    return flatten(grow(features, labels, seed, **search.max["params"]))
