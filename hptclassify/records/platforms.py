"""Where the platforms keep a comment's text. Keys and dotted paths are in lower case, and match in any case."""

# Keys that hold the text, or an object to look inside, in order of preference.
TEXT_KEYS = (
    *("full_text", "fulltext", "textoriginal", "text", "body", "comment", "content", "message", "comment_text"),
    *("commenttext", "comment_body", "textdisplay", "rawcontent", "tweet", "tweet_text", "selftext", "caption", "msg"),
)

# Objects that hold the whole of a post whose own text is cut short or empty. They are tried first.
ORIGINALS = (
    "retweeted_status",  # X API v1.1
    "note_tweet",  # X API v2
    "extended_tweet",  # X API v1.1, streaming
    "reblog",  # Mastodon: a boost
)

# Paths to the text, or to an object to look inside, when none of TEXT_KEYS has any.
NESTED = (
    "snippet.toplevelcomment",  # YouTube Data API: a thread
    "snippet.displaymessage",  # YouTube live chat
    "snippet",  # YouTube Data API: a comment or a reply
    "commit.record",  # Bluesky Jetstream
    "payload.record",
    "record",  # Bluesky: a post view or a notification
    "post.record",  # Bluesky: a feed item or a reply in a thread
    "thread.post.record",  # Bluesky: getPostThread
    "status",  # Mastodon: a notification
    "notetweet.core",  # X archive: note-tweet.js
    "data.comment.comment",  # Facebook export: comments
    "data.post",  # Facebook export: posts
    "string_map_data.comment.value",  # Instagram export: comments
    "media.title",  # Instagram export: posts
    "data",  # X API v2, Reddit
)

# Text that stands above the text of a key, and is judged with it.
HEADINGS = {
    "selftext": "title",  # Reddit
    "content": "spoiler_text",  # Mastodon
    "text": "spoiler_text",
}

# More that the same author posted in the same record. It is judged with the text.
ATTACHED = (
    "poll.options.title",  # Mastodon
    "media_attachments.description",
    "embed.images.alt",  # Bluesky
    "embed.media.images.alt",
    "embed.alt",
    "embed.media.alt",
    "poll.question",  # Telegram Desktop
    "poll.answers.text",
    "forwardedmessage.content",  # DiscordChatExporter
    "message_snapshots.message.content",  # Discord API
)

# Lists of other comments inside a comment. In a JSON document each of them becomes a record of its own.
REPLIES = (
    "replies.comments",  # YouTube Data API
    "data.replies.data.children",  # Reddit
    "thread.replies",  # Bluesky
    "replies",
)

# Whole texts that stand in for a comment that is gone, as Reddit writes them.
REMOVED = (
    r"\[(?:deleted|removed|deleted by user)\]",
    r"\[ ?removed by (?:reddit|moderator)(?:[^\[\]]|\[[^\[\]]*\]){0,200}\]",
)
