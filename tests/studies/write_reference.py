"""Writes the tables of docs/study-file.md: python -m tests.studies.write_reference"""

import json
from pathlib import Path

from app.design.schema import Schema, settings_in
from app.design.study import study_schema, toml_of

PAGE = Path(__file__).parents[2] / "docs" / "study-file.md"
MARK = "<!-- The rest is written by `python -m tests.studies.write_reference`. -->\n"
TYPES = {"integer": "whole number", "number": "number", "boolean": "true or false"}
BOUNDS = {
    "minimum": "from",
    "exclusiveMinimum": "above",
    "maximum": "up to",
    "exclusiveMaximum": "and below",
}


def kind(field: Schema) -> str:
    if "factor" in field:
        return kind({key: field[key] for key in field if key != "factor"}) + "; or a list"
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"])
    if "additionalProperties" in field:
        return "section of texts"
    if "items" in field:
        return f"list: {kind(field['items'])}"
    if field.get("format") == "markdown":
        return "Markdown"
    bounds = [f"{word} {field[key]:,}" for key, word in BOUNDS.items() if key in field]
    return " ".join([TYPES.get(field.get("type", ""), "text"), *bounds])


def default(name: str, section: Schema) -> str:
    if name in section.get("required", ()):
        return "required"
    value = section["properties"][name].get("default")
    return "" if value in (None, "", []) else f"`{json.dumps(value, ensure_ascii=False)}`"


def table(heading: str, about: str, section: Schema) -> str:
    rows = [
        f"| `{name}` | {kind(field)} | {default(name, section)} | {field.get('description', '')} |"
        for name, field in section["properties"].items()
        if "properties" not in field.get("items", field)
    ]
    head = ["| Setting | Value | Default | Meaning |", "|---|---|---|---|"]
    body = "\n".join(head + rows) if rows else ""
    return "\n\n".join(filter(None, [f"## {heading}", about, body])) + "\n"


def tables() -> str:
    schema = study_schema()
    parts = [table("At the top", "", schema)]
    for task, defaults in schema["properties"]["task"]["defaults"].items():
        if defaults:
            parts.append(
                f"The {task} task has other defaults:\n\n```toml\n{toml_of(defaults)}```\n"
            )
    for path, field in sorted(settings_in(schema), key=lambda each: _order(schema, each[0][0])):
        name, about = ".".join(part for part in path if part), field.get("description", "")
        if "properties" in field:
            parts.append(table(f"`[{name}]`", about, field))
        elif "properties" in field.get("items", {}):
            parts.append(table(f"`[[{name}]]`", about, field["items"]))
    return "\n".join(parts)


def _order(schema: Schema, section: str) -> tuple[bool, int]:
    """The tasks' sections first, and each section with those inside it."""
    fields = schema["properties"]
    return section not in fields["task"]["enum"], list(fields).index(section)


def page() -> str:
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n" + tables()


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
