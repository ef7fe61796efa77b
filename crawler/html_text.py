"""HTML as the text that a reader sees."""

import re

from lxml import etree
from parsel import Selector

BLOCKS = frozenset(
    {"address", "article", "blockquote", "dd", "div", "dt", "footer", "header", "hr", "li", "p"}
    | {"pre", "section", "td", "th", "tr", "h1", "h2", "h3", "h4", "h5", "h6"}
)
UNSEEN = frozenset({"script", "style", "template"})
SPACES = re.compile(r"[ \t\r\n\f]+")
# Marks the edge of a block until all text is gathered. An HTML parser lets no NUL through.
EDGE = "\0"


def element_text(element: Selector, leave_out: str | None = None) -> str:
    """The text of an element without the parts that a selector names, or a selected value."""
    if isinstance(element.root, str):
        return SPACES.sub(" ", element.root).strip()
    left_out = {part.root for part in element.css(leave_out)} if leave_out else set()
    left_out.discard(element.root)
    parts = []
    walk = etree.iterwalk(element.root, events=("start", "end", "comment", "pi"))
    for event, node in walk:
        if node.tag in BLOCKS:
            parts.append(EDGE)
        if event != "start":
            if node is not element.root:
                parts.append(SPACES.sub(" ", node.tail or ""))
        elif node.tag in UNSEEN or node in left_out:
            walk.skip_subtree()
        else:
            parts.append("\n" if node.tag == "br" else SPACES.sub(" ", node.text or ""))
    blocks = (re.sub(" +", " ", block).strip() for block in "".join(parts).split(EDGE))
    return re.sub(" ?\n ?", "\n", "\n".join(filter(None, blocks)))


def html_text(html: str, leave_out: str | None = None) -> str:
    return element_text(Selector(text=html, type="html"), leave_out)
