"""What members learn to minimise. Each loss is summed over the rows."""

from collections.abc import Sequence

import torch
from torch.nn.functional import logsigmoid

from hptclassify.labels import ABOUT, ALONE, HOMOPHOBIC, ONLY_ON_TOPIC, TRANS, TRANSPHOBIC
from hptclassify.training.data.rows import Row

# The classes that each gold label allows.
_ALLOWED = torch.tensor([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1]], dtype=torch.bool)
_IS_TRANS = {HOMOPHOBIC: 0.0, TRANSPHOBIC: 1.0}
# The weight of each stance output. The class and the topic are easy, and would take capacity from the stance.
_WEIGHTS = torch.tensor([1.0, 0.7, 0.3, 0.15])


def class_loss(logits: torch.Tensor, rows: Sequence[Row]) -> torch.Tensor:
    """-log of the probability of the classes that the row's label allows."""
    allowed = _ALLOWED[[row.label for row in rows]].to(logits.device)
    return -logits.log_softmax(-1).masked_fill(~allowed, -torch.inf).logsumexp(-1).sum()


def stance_cross_entropy(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """`targets` has the probabilities of hostile alone, hostile on topic, transphobic and about; NaN where unknown."""
    yes, no = logsigmoid(outputs), logsigmoid(-outputs)
    on_topic = torch.logaddexp(yes[:, ALONE], no[:, ALONE] + yes[:, ONLY_ON_TOPIC])
    yes = torch.stack([yes[:, ALONE], on_topic, yes[:, TRANS], yes[:, ABOUT]], 1)
    no = torch.stack([no[:, ALONE], no[:, ALONE] + no[:, ONLY_ON_TOPIC], no[:, TRANS], no[:, ABOUT]], 1)
    weights, known = _WEIGHTS.to(outputs.device) * ~targets.isnan(), targets.nan_to_num()
    return -(weights * (known * yes + (1 - known) * no)).sum()


def stance_loss(outputs: torch.Tensor, rows: Sequence[Row]) -> torch.Tensor:
    targets = [(row.alone, row.on_topic, _IS_TRANS.get(row.label), row.about) for row in rows]
    known = [[torch.nan if target is None else target for target in row] for row in targets]
    return stance_cross_entropy(outputs, torch.tensor(known, device=outputs.device))
