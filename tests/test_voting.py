from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hptclassify.ensemble.runtime.batching import batches
from hptclassify.ensemble.runtime.quantise import pack, quantise, restore
from hptclassify.ensemble.voting import hard_vote, is_decided, softmax

SEATS = st.lists(st.integers(0, 10), min_size=1, max_size=6)


def answers(seed, members):
    return softmax(np.random.default_rng(seed).normal(size=(40, members, 3)))


def test_weight_beats_numbers():
    probabilities = np.array([[[0.9, 0.1, 0], [0.9, 0.1, 0], [0.4, 0.6, 0]]])
    assert hard_vote(probabilities, np.ones(3)).tolist() == [0]
    assert hard_vote(probabilities, np.array([0.2, 0.2, 0.5])).tolist() == [1]


def test_mean_probability_breaks_a_tie_among_the_tied_only():
    probabilities = np.array([[[0.45, 0.55, 0], [0.42, 0, 0.58]]])
    assert hard_vote(probabilities, np.ones(2)).tolist() == [2]


@given(st.integers(0), SEATS)
def test_hard_votes_match_exact_arithmetic(seed, tenths):
    probabilities = answers(seed, len(tenths))
    for comment, label in zip(probabilities, hard_vote(probabilities, np.array(tenths) / 10), strict=True):
        sums = {}
        for vote, weight in zip(comment.argmax(1), tenths, strict=True):
            sums[vote] = sums.get(vote, 0) + Fraction(weight, 10)
        assert label == max((total, comment[:, vote].mean(), vote) for vote, total in sums.items())[2]


@given(st.integers(0), SEATS)
def test_a_decided_vote_cannot_change(seed, tenths):
    probabilities, weights = answers(seed, len(tenths)), np.array(tenths) / 10
    final = hard_vote(probabilities, weights)
    for asked in range(1, len(tenths)):
        decided = is_decided(probabilities[:, :asked], weights)
        assert (hard_vote(probabilities[:, :asked], weights[:asked]) == final)[decided].all()


def test_two_of_three_decide():
    probabilities = np.array([[[1, 0, 0], [1, 0, 0]], [[1, 0, 0], [0, 1, 0]]])
    assert is_decided(probabilities, np.ones(3)).tolist() == [True, False]


@given(st.lists(st.integers(1, 80)), st.booleans())
def test_batches_cover_everything_within_the_budget(lengths, padding):
    plan = list(batches(lengths, 64, padding=padding))
    assert sorted(index for batch in plan for index in batch) == list(range(len(lengths)))
    for sizes in ([lengths[index] for index in batch] for batch in plan):
        assert len(sizes) == 1 or len(sizes) * max(sizes) <= 64
        assert padding or len(set(sizes)) == 1


def test_stored_weights_cannot_saturate_avx2():
    matrix = np.random.default_rng(0).normal(size=(20, 384)).astype(np.float32)
    values, scale = quantise(matrix)
    assert 2 * 255 * int(np.abs(values).max()) < 2**15
    assert np.abs(restore(values, scale) - matrix).max() <= scale.max() / 2 + 1e-6
    assert np.linalg.norm(restore(*pack(matrix)) - matrix) < 0.12 * np.linalg.norm(matrix)
