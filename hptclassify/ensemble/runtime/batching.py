"""Group sequences by length under a token budget."""

from collections.abc import Iterator, Sequence

import numpy as np


def batches(lengths: Sequence[int], budget: int, *, padding: bool = True) -> Iterator[list[int]]:
    """Indices, shortest first, in batches of at most `budget` tokens with their padding.

    Without `padding` a batch holds one length only, so nothing in a row's arithmetic depends on the other rows.
    """
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        length = lengths[index]
        if batch and ((len(batch) + 1) * length > budget or (not padding and length != lengths[batch[0]])):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def pad(sequences: Sequence[Sequence[int]], pad_id: int) -> tuple[np.ndarray, np.ndarray]:
    """Token ids and their attention mask."""
    lengths = np.array([len(sequence) for sequence in sequences])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, pad_id, np.int64)
    ids[mask] = np.concatenate(sequences)
    return ids, mask.astype(np.int64)
