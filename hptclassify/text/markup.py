"""The visible text of a comment that may or may not be HTML.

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


def _character(match: re.Match[str]) -> str:
    name = match[1]
    return html.unescape("&" + name) if name[0] == "#" else html5.get(name, "&" + name)


def visible(text: str) -> str:
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if "<" in text:
        text = _TAG.sub(lambda tag: "\n" if tag[1] else "", text)
    return _ENTITY.sub(_character, text) if "&" in text else text
