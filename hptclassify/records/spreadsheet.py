"""Keep a spreadsheet from running a comment as a formula."""

import re

_FORMULA = re.compile(r"'*+[\s\ufeff\u200b]*+[=+\-@＝＋－＠]|'*+[\t\r]")


def defused(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
