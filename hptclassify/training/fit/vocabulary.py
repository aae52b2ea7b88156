"""Cut a multilingual model's vocabulary, which is most of its size, to the languages that it is trained for."""

import json
from collections import Counter
from collections.abc import Sequence

from tokenizers import Tokenizer

from hptclassify.errors import UsageError

_SPECIAL = 4  # <s>, <pad>, </s> and <unk> come first, and keep their ids
_FEWEST_USES = 2  # a token met once is spelt with others, which costs less than its vector
_COMMON_LETTER = 200  # uses in the training text that mark a letter as one of its alphabets


def needed_tokens(tokenizer: Tokenizer, texts: Sequence[str]) -> list[int]:
    """The ids of the tokens in `texts`, of every single letter of their alphabets, and of their non-Latin words."""
    if type(tokenizer.model).__name__ != "Unigram":
        raise UsageError("`trim_vocabulary` needs a base model with XLM-R's kind of tokenizer")
    uses = Counter(token for encoding in tokenizer.encode_batch_fast(texts) for token in encoding.ids)
    letters = {letter for letter, count in Counter("".join(texts)).items() if count >= _COMMON_LETTER}

    def needed(token: str, index: int) -> bool:
        word = token.removeprefix("▁")
        in_alphabet = letters.issuperset(word) and (len(word) < 2 or min(word) > "\u0900")
        return index < _SPECIAL or uses[index] >= _FEWEST_USES or in_alphabet

    return sorted(index for token, index in tokenizer.get_vocab().items() if needed(token, index))


def trimmed(tokenizer: Tokenizer, kept: list[int]) -> Tokenizer:
    state = json.loads(tokenizer.to_str())
    state["model"]["vocab"] = [state["model"]["vocab"][index] for index in kept]
    state["added_tokens"] = [token for token in state["added_tokens"] if token["id"] < _SPECIAL]
    return Tokenizer.from_str(json.dumps(state))
