"""The text that a comment's author shows as their own, whether the comment is plain, HTML or Markdown.

An HTML parser would eat `<words in brackets>` and `?a=1&copy=2`, which are plain text on most platforms. So a tag
counts only if it has a known name and nothing but name=value attributes, and an entity only with its semicolon.
"""

import html
import re
from html.entities import html5

_BLOCK = "br|p|div|li|ul|ol|blockquote|pre|hr|h[1-6]|table|tr|td|th|img"
_INLINE = "a|b|i|u|s|em|strong|span|del|ins|strike|code|sub|sup|small|mark|font|wbr"
_ATTRIBUTE = r"""\s++[\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++)"""
_TAG = re.compile(rf"</?(?:({_BLOCK})|{_INLINE})(?:{_ATTRIBUTE})*+\s*+/?>", re.IGNORECASE)
# Reddit escapes entities a second time: &amp;#x200B;
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z][a-zA-Z0-9]{1,30};)")
_COLOUR = re.compile(r"\x1b\[[0-9;]*+m")  # as in chat logs saved from a terminal
_ALT = re.compile(r"""\salt=(?:"([^"]*+)"|'([^']*+)')""", re.IGNORECASE)
_BLOCKQUOTE = re.compile(r"<blockquote>((?:[^<]++|<(?!/?blockquote))*+)</blockquote>", re.IGNORECASE)
_QUOTED_LINE = re.compile(r"[ \t]*+(?!>>>)>++(?=[\w\s\"'*“‘\[])")  # not >!a spoiler!< or >:(
_MISREAD = re.compile("[\xc2-\xf4][\x80-\xbf€‚„…‘’“”–—™œžŸ]")  # UTF-8 that was decoded as Latin-1, as Meta exports it
_SHORTEST_REPLY = 3  # words. "So true" or "No" takes its meaning from the quote, so the two are judged together.


def _character(match: re.Match[str]) -> str:
    name = match[1]
    return html.unescape("&" + name) if name[0] == "#" else html5.get(name, "&" + name)


def _tag_text(tag: re.Match[str]) -> str:
    if alt := _ALT.search(tag[0]):
        return f"\n{alt[1] or alt[2] or ''}\n"
    return "\n" if tag[1] else ""


def _as_markdown(quote: re.Match[str]) -> str:
    return "\n> " + " ".join(_TAG.sub(_tag_text, quote[1]).split()) + "\n"


def _without_answered_quotes(text: str) -> str:
    """Quoted lines with a reply under them are someone else's words. With nothing under them they are the author's."""
    kept, words_below = [], 0
    for line in reversed(text.split("\n")):
        if not (mark := _QUOTED_LINE.match(line)):
            words_below += sum(any(map(str.isalpha, word)) for word in line.split(maxsplit=2 * _SHORTEST_REPLY))
            kept.append(line)
        elif words_below < _SHORTEST_REPLY:
            kept.append(f'"{line[mark.end() :].strip()}"' if words_below else line[mark.end() :])
    return "\n".join(reversed(kept))


def visible(text: str) -> str:
    if not text.isascii() and _MISREAD.search(text):
        from ftfy import fix_encoding

        text = fix_encoding(text)
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if "<" in text:
        text = _TAG.sub(_tag_text, _BLOCKQUOTE.sub(_as_markdown, text))
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    return _without_answered_quotes(text) if ">" in text else text
