"""The labels, languages and votes that every part of the package shares."""

from typing import Literal, get_args

Lang = Literal["en", "ta", "ta-en"]
Vote = Literal["weighted", "majority", "soft", "forest"]

LANGS: tuple[Lang, ...] = get_args(Lang)
VOTES: tuple[Vote, ...] = get_args(Vote)

LABELS = ("none", "homophobic", "transphobic")
NONE, HOMOPHOBIC, TRANSPHOBIC = range(3)

# Labelled data may also say that a comment is hostile without saying to whom.
GOLD_LABELS = (*LABELS, "anti_lgbt")
ANTI_LGBT = 3
