"""The labels and votes that every part of the package shares."""

from typing import Literal, get_args

Vote = Literal["weighted", "majority", "soft", "forest"]

VOTES: tuple[Vote, ...] = get_args(Vote)

LABELS = ("none", "homophobic", "transphobic")
NONE, HOMOPHOBIC, TRANSPHOBIC = range(3)

# Labelled data may also say that a comment is hostile without saying to whom.
GOLD_LABELS = (*LABELS, "anti_lgbt")
ANTI_LGBT = 3

# A stance member's outputs, each a log-odds: hostile by the text alone; failing that, hostile under a post about LGBT+
# people; transphobic rather than homophobic; and about LGBT+ people at all.
ALONE, ONLY_ON_TOPIC, TRANS, ABOUT = STANCE_OUTPUTS = range(4)
