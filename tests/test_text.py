import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hptclassify.ensemble.segments import Segment
from hptclassify.text import papers
from hptclassify.text.clean import clean
from hptclassify.text.markup import visible
from hptclassify.text.preprocess import FROM_CLEANED, FROM_RAW
from hptclassify.text.romanise import respeller, romanise
from hptclassify.text.windows import windows

ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("<>&;@#a .🏳️‍🌈⃠"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("it&#39;s good<br>", "it's good"),
        ("<p>one</p><p>two</p>", "one two"),
        ("g<b>a</b>y &amp; proud&amp;#x200B;", "gay & proud"),
        (
            '<span class="h-card"><a href="https://example.org/@sam" class="u-url">@<span>sam</span></a></span> hi',
            "@user hi",
        ),
        ("see HTTPS://example.org/a?b=1 now", "see http now"),
        ("@sam @kim@example.social hello", "@user hello"),
        ("nice👍👍👍video", "nice thumbs up video"),
        ("sooooo good!!!", "soo good!"),
        ("y r u here", "y r u here"),
        ("cut \ud83d", "cut"),
        ("\x1b[32mgreen\x1b[0m", "green"),
        ("one\u2028two\0", "one two"),
        ("#LoveIsLove #love_is_love #loveislove #GoodVibes", "love is love love is love love is love #good vibes"),
        ("one 👏 two 🎉 three 👏 four", "one two three four clapping hands party popper"),
        ('look <img src="a.png" alt="a red kite">', "look a red kite"),
        ("see example.com/some-words-he... or youtu.be/x or example.org", "see http or http or http"),
        ("it ended.he/she left.go home", "it ended.he/she left.go home"),
        ("&gt; their words\n\nmy reply to them", "my reply to them"),
        ("<blockquote><p>their words</p></blockquote><p>my reply to them</p>", "my reply to them"),
        ("> their words\nso true", '"their words" so true'),
        ("> my own words", "my own words"),
        (">!a spoiler!<\nand three more words", ">!a spoiler!< and three more words"),
        ("நன்றி 🥰".encode().decode("latin-1"), "நன்றி smiling face with hearts"),
        ("section 377 in 2018", "section 377 in 2018"),
    ],
)
def test_clean(text, expected):
    assert clean(text) == expected


@pytest.mark.parametrize(
    "text", ["?a=1&copy=2", "<3", "<words in brackets>", "<a gay man>", "<i am here>", "a < b > c", "AT&T; R&D"]
)
def test_plain_text_loses_nothing(text):
    assert visible(text) == text
    assert clean(text) == text.lower()


@pytest.mark.parametrize(
    "disguise",
    [
        "g\u200ba\u200dy",
        "g\u00ada\ufeffy",
        "ｇａｙ",
        "𝐠𝐚𝐲",
        "𝓰𝓪𝔂",
        "ɢᴀʏ",
        "ⓖⓐⓨ",
        "🅶🅰️🆈",
        "g̶a̶y̶",
        "gáý",
        "gау",
        "gαy",
        "g a y",
        "g.a.y",
        "g4y",
        "g@y",
    ],
)
def test_disguised_letters_read_as_plain_ones(disguise):
    assert clean(f"so {disguise} today") == "so gay today"


def test_other_alphabets_are_not_taken_for_disguises():
    assert clean("Привет, как дела на YouTube") == "привет, как дела на youtube"


def test_emoji_count():
    texts = ["them 🥰", "them 🤮", "them 🏳️‍🌈", "them 🏳️‍🌈\u20e0", "them 🏳️‍⚧️"]
    assert len(set(map(clean, texts))) == len(texts)
    assert clean("🏳️‍🌈\u200d\u20e0") == "rainbow flag prohibited"


@given(st.lists(st.sampled_from(["திருநங்கை", "வாழ்த்துக்கள்", "கொண்டவர்கள்", "ஸ்ரீ", "பௌர்ணமி", "அஃது"]), min_size=1))
def test_tamil_is_left_intact(words):
    text = " ".join(words)
    assert clean(text) == papers.sammaan(text) == papers.nozza(text) == text


def test_both_ways_of_typing_a_tamil_vowel_match():
    assert clean("க\u0bc6\u0bbeடு") == "க\u0bcaடு"


@pytest.mark.parametrize(
    ("tamil", "latin"), [("திருநங்கை", "thirunangai"), ("நல்ல படம்", "nalla padam"), ("தமிழ்", "thamizh")]
)
def test_romanising_joins_the_scripts(tamil, latin):
    assert romanise(tamil) == romanise(latin)


def test_the_papers_preprocessing():
    text = "@Sam LOVED it :) 100%!! 😀 https://example.org/x"
    assert papers.nozza(text) == "<user> loved it <emoticon> grinning face <url>"
    assert papers.sammaan("Wow😀!") == "Wow grinning face !"


@pytest.mark.parametrize("name", [*FROM_CLEANED, *FROM_RAW])
@given(text=ANY_TEXT)
def test_preprocessing_always_gives_encodable_text(name, text):
    assert Segment(text).text(name).encode().decode() == Segment(text).text(name)


@given(st.lists(st.sampled_from(["", "", "", "", ".", "?"]), min_size=1, max_size=400))
def test_windows_are_short_and_cover_every_word(endings):
    words = [f"word{index}{ending}" for index, ending in enumerate(endings)]
    found = windows(" ".join(words), 480)
    assert max(map(len, found)) <= 480
    assert {word for window in found for word in window.split()} == set(words)


def test_lines_and_paragraphs_end_a_window():
    first, second = "the first thing that somebody said", "and something else entirely after it"
    for text in (f"{first}\n{second} {'x' * 3}", f"<p>{first}</p><p>{second} xxx</p>"):
        assert windows(visible(text), 70)[:2] == [first, f"{second} xxx"]


def test_the_opening_of_a_long_text_is_also_judged_whole():
    sentences = [f"This is sentence {index} of an argument that goes on and on for a while." for index in range(20)]
    assert windows(" ".join(sentences), 480)[-1].startswith(" ".join(sentences[:7]))


@pytest.mark.parametrize("padding", ["\u200b" * 900, " " * 900, "\u0301" * 900])
def test_padding_cannot_cut_a_sentence_in_two(padding):
    assert [clean(window) for window in windows(f"one two{padding} three four", 480)] == ["one two three four"]


def test_a_text_with_no_spaces_is_still_cut():
    assert max(map(len, windows("abcdefg" * 500, 480))) <= 480


def test_threads_that_meet_their_first_emoji_together_all_name_it():
    code = """
import sys
from concurrent.futures import ThreadPoolExecutor
import emoji
from hptclassify.text.clean import clean
sys.setswitchinterval(1e-6)
texts = [f"a {chr(code)}" for code in range(0x1F920, 0x1F930)]
assert all(text.isascii() for text in ThreadPoolExecutor(16).map(clean, texts))
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_wall_of_emoji_makes_little_text():
    wall = "".join(random.Random(0).choices([chr(code) for code in range(0x1F400, 0x1F4F0)] + [" "], k=200_000))
    assert sum(len(clean(window)) for window in windows(f"before {wall} after", 480)) < 500


def test_tamil_has_one_spelling_in_both_scripts_and_english_keeps_its_own():
    respell = respeller({"super", "video"}.__contains__)
    assert respell("ரொம்ப நல்ல super videos!") == respell("romba nalla super videos!") == "ROMPA NALA super videos!"
