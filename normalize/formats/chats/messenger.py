"""Facebook Messenger's and Instagram's JSON, and the download of an encrypted chat."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import Mask, matches
from deroman.normalize.formats.chats import escaping
from deroman.normalize.formats.chats.json_index import JsonIndex
from deroman.normalize.formats.chats.messages import Messages, Spans, only_sent
from deroman.normalize.formats.input_file import InputFile

_FIELDS = (
    *("sender_name", "timestamp_ms", "content", "is_unsent", "call_duration", "type"),
    *("senderName", "timestamp", "text", "isUnsent"),
)
_EDITED = r" \((?:edited|modifi\S+|editado|bearbeitet|modificato)\)$"
# The app's words in place of something that a person sent.
_STAND_IN = (
    r"^(\S+ ){1,4}(sent (an? |\d+ )(attachment|photo|video|voice message|link|sticker|GIF|file"
    r"|(live )?location)s?( from .*)?|shared a (story|post|reel|link)|unsent a message"
    r"|(a|avez) envoyé une? (pièce jointe|photo|vidéo|lien|message vocal))\.?$"
)
_NOTICE = (
    r"^((\S+ ){0,4}([Ll]iked a message|[Rr]eacted .{1,12} to your message)"
    r"|A aimé un message|A réagi .{1,12} à votre message"
    r"|You are now connected on Messenger|You can now (call|message) .*|Say hi to your new .*"
    r"|The (video |audio )?(call|chat) ended|(Video|Audio) (call|chat) (started|ended)"
    r"|This poll is no longer available)\.? ?$"
    r"|^(You|(\p{Lu}\S* ){0,3}\S+) (missed (a|your) (\w+ )?(call|chat)|called (you|\p{Lu})"
    r"|(started|joined) (an?|the) (\w+ )?(call|chat)|set (the|your|his|her|their) |named the group"
    r"|changed the |created (a poll|the group)|(added|removed) .* (to|from) the (group|poll)"
    r"|left the group|(un)?pinned a message|voted for |cleared (the|your) |waved (at|hello))"
)


def _escaping(data: bytes) -> escaping.Escaping:
    """Mojibake, also for a file in ASCII, unless it is plain that someone has repaired it."""
    if b'"sender_name"' not in data:
        return escaping.json_escaping(data)
    repaired = re.search(rb"[\xc4-\xf4]|\\u(?!00)", data)
    if repaired and not re.search(escaping.MOJIBAKE_ESCAPE, data.decode(errors="replace")):
        return escaping.json_escaping(data)
    return escaping.MOJIBAKE


def _tells_of_sender(texts: pa.Array, senders: pa.Array) -> Mask:
    """In any language, a notice starts with its sender's name and ends with a full stop."""
    told = matches(texts, r"^\S+ [^\n]*[^.]\.$")
    pairs = zip(texts.filter(told).to_pylist(), senders.filter(told).to_pylist(), strict=True)
    told[told] = [
        text.partition(" ")[0] == (sender or "").partition(" ")[0] for text, sender in pairs
    ]
    return told


def read(file: InputFile, data: bytes) -> Messages:
    paths = ["title", "threadName", *(f"messages.*.{field}" for field in _FIELDS)]
    index = JsonIndex(file, data, _escaping(data), paths)
    entries = index.starts("messages.*")

    def either(*keys: str) -> pa.Array:
        return pc.coalesce(*(index.column(f"messages.*.{key}", entries) for key in keys))

    senders, texts = either("sender_name", "senderName"), either("content", "text")
    if len(entries) and senders.null_count == len(entries):
        raise file.unknown("its messages are not laid out as Messenger's or Instagram's")
    notice = matches(texts, _NOTICE) | matches(either("call_duration"), "")
    notice |= index.is_one_of("messages.*.type", entries, ["Call", "Subscribe", "Unsubscribe"])
    wordless = matches(texts, _STAND_IN) | _tells_of_sender(texts, senders)
    wordless |= matches(either("is_unsent", "isUnsent"), "true")
    wordless |= index.is_one_of("messages.*.type", entries, ["placeholder"])

    spans = Spans.merged(index.strings(f"messages.*.{key}", entries) for key in ("content", "text"))
    spans = spans.where(~wordless[spans.message]).carved(data, _EDITED)
    root = np.zeros(1, np.int64)
    title = pc.coalesce(index.column("title", root), index.column("threadName", root))[0]
    details = {
        "author": senders,
        "created_at": either("timestamp_ms", "timestamp"),
        "chat": pa.repeat(title, len(entries)),
    }
    return only_sent(Messages(data, spans, senders, lambda: details, index.escaping), ~notice)
