"""Turns Markdown into the few tags that Prolific keeps in a study's description."""

from html import escape

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_KEPT = {"p", "h1", "h2", "ul", "ol", "li", "em", "strong", "s"}
_REPLACED = dict.fromkeys(("h3", "h4", "h5", "h6"), "h2")


def prolific_html(markdown: str) -> str:
    """A link's address is written out after its text, and a table's row becomes a paragraph."""
    return _inside(SyntaxTreeNode(MarkdownIt("js-default").parse(markdown)))


def _inside(node: SyntaxTreeNode) -> str:
    return "".join(map(_render, node.children))


def _render(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text" | "code_inline":
            return escape(node.content, quote=False)
        case "softbreak" | "hardbreak":
            return " "
        case "fence" | "code_block":
            lines = escape(node.content, quote=False).splitlines()
            return "".join(f"<p>{line}</p>" for line in lines)
        case "link" | "image":
            text, address = _inside(node), str(node.attrs.get("href") or node.attrs.get("src", ""))
            address = escape(address.removeprefix("mailto:"), quote=False)
            return (
                f"{text} ({address})" if text and address and text != address else address or text
            )
        case "tr":
            return f"<p>{' | '.join(map(_inside, node.children))}</p>"
    tag = _REPLACED.get(node.tag, node.tag)
    return f"<{tag}>{_inside(node)}</{tag}>" if tag in _KEPT and not node.hidden else _inside(node)
