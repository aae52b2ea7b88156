import pytest

from hptclassify.records.fields import find_text

COMMENT = {"kind": "youtube#comment", "snippet": {"textDisplay": "shown", "textOriginal": "hi"}}


@pytest.mark.parametrize(
    "record",
    [
        *({key: "hi", "id": 1} for key in ("text", "Body", "COMMENT", "content", "Message", "full_text")),
        {"text": "", "body": "hi"},
        {"text": None, "content": "hi"},
        {"text": 5, "message": "hi"},
        {"comment": {"id": 1, "text": "hi"}},
        COMMENT,
        {"snippet": {"textDisplay": "hi", "parentId": "x"}},
        {"kind": "youtube#commentThread", "snippet": {"topLevelComment": COMMENT}},
        {"snippet": {"displayMessage": "hi"}},
        {"text": "h…", "extended_tweet": {"full_text": "hi"}},
        {"text": "RT @a: h…", "retweeted_status": {"text": "h…", "extended_tweet": {"full_text": "hi"}}},
        {"data": {"text": "h…", "note_tweet": {"text": "hi"}}},
        {"tweet": {"full_text": "hi"}},
        {"content": "hi", "spoiler_text": "", "reblog": None, "text": None},
        {"content": "", "spoiler_text": "", "reblog": {"content": "hi", "spoiler_text": ""}},
        {"kind": "commit", "commit": {"record": {"text": "hi"}}},
        {"payload": {"record": {"text": "hi"}}},
        {"kind": "t1", "data": {"body": "hi", "link_title": "other"}},
        {"cid": "x", "text": "hi", "author": "@a", "reply": False},
        {"type": "message", "text": [{"type": "bold", "text": "h"}, "i"]},
        {"text": "RT @a: h…", "referenced_tweets": [{"type": "retweeted", "id": "1", "text": "hi"}]},
        {
            "data": {"text": "RT @a: h…", "referenced_tweets": [{"type": "retweeted", "id": "1"}]},
            "includes": {"tweets": [{"id": "2", "text": "no"}, {"id": "1", "text": "hi"}]},
        },
        {"text": "hi", "referenced_tweets": [{"type": "quoted", "id": "1", "text": "another's words"}]},
        {"noteTweet": {"noteTweetId": "1", "core": {"text": "hi"}}},
        {"type": "mention", "account": {"note": "a profile"}, "status": {"content": "hi"}},
        {"thread": {"post": {"record": {"text": "hi"}}, "replies": []}},
        {"commit": {"record": {"text": "", "embed": {"images": [{"alt": "hi"}]}}}},
        {"content": "", "forwardedMessage": {"content": "hi"}},
        {"content": "", "message_snapshots": [{"message": {"content": "hi"}}]},
        {"data": [{"comment": {"comment": "hi", "author": "A"}}], "title": "A commented."},
        {"data": [{"post": "hi"}, {"update_timestamp": 1}]},
        {"string_map_data": {"Comment": {"value": "hi"}, "Media Owner": {"value": "a"}}},
        {"message": "hi", "message_type": "text_message", "author": {"name": "a"}},
    ],
)
def test_usual_shapes(record):
    assert find_text(record) == "hi"


@pytest.mark.parametrize(
    ("record", "parts"),
    [
        ({"title": "one", "selftext": "two"}, ["one", "two"]),
        ({"title": "one", "selftext": "[removed]"}, ["one"]),
        (
            {
                "content": "one",
                "poll": {"options": [{"title": "two"}]},
                "media_attachments": [{"description": "three"}],
            },
            ["one", "two", "three"],
        ),
        ({"text": "", "poll": {"question": "one", "answers": [{"text": "two"}]}}, ["one", "two"]),
        (
            {
                "title": "[deleted by user]",
                "selftext": "[ Removed by Reddit on account of violating the [content policy](/help/contentpolicy). ]",
            },
            [],
        ),
        ({"spoiler_text": "one", "content": "two"}, ["one", "two"]),
        ({"spoiler_text": "one", "content": "<p>two</p>", "text": "two"}, ["one", "two"]),
    ],
)
def test_a_heading_is_judged_with_its_text(record, parts):
    assert find_text(record).split() == parts


@pytest.mark.parametrize("record", [{"body": "[deleted]"}, {"body": "[removed]"}, {"text": ""}, {"text": None}])
def test_an_empty_field_is_still_a_field(record):
    assert find_text(record) == ""


@pytest.mark.parametrize(
    "record",
    [{"kind": "identity"}, {}, {"text": 5}, {"caption": None}, {"status": "ok"}, {"user": {"text": "a profile"}}],
)
def test_no_field(record):
    assert find_text(record) is None


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["a.b"], "one"),
        (["A.B"], "one"),
        (["a.b", "missing", "dotted.key"], "one\ntwo"),
        (["list.1.t"], "four"),
        (["list.t"], "three\nfour"),
        (["list.9.t"], None),
        (["missing"], None),
    ],
)
def test_named_fields(paths, expected):
    record = {"text": "not this", "a": {"b": "one"}, "dotted.key": "two", "list": [{"t": "three"}, {"t": "four"}]}
    assert find_text(record, tuple(paths)) == expected
