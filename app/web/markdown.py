from functools import lru_cache


@lru_cache(256)
def render_markdown(text: str) -> str:
    """Raw HTML stays text, and script links are dropped."""
    from markdown_it import MarkdownIt  # commands that only read designs do without it

    return MarkdownIt("js-default").render(text)
