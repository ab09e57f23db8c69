"""The OpenAPI description as a page. FastAPI's own would load its scripts from another site."""

import json
from html import escape
from typing import Any


def render_api_page(description: dict[str, Any]) -> str:
    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>svmem API</title>',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<link rel="stylesheet" href="/page/style.css"><link rel="icon" href="/page/icon.svg"><main class="api">',
        '<h1>svmem API</h1><p>From <a href="/openapi.json">openapi.json</a>.</p>',
    ]
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            details = {key: operation[key] for key in ("parameters", "requestBody", "responses") if key in operation}
            lines.append(_entry(f"{method.upper()} {path}", operation.get("description", ""), details))
    lines.append("<h2>Schemas</h2>")
    lines += [_entry(name, "", schema) for name, schema in description["components"]["schemas"].items()]
    return "\n".join([*lines, "</main>"])


def _entry(title: str, summary: str, details: object) -> str:
    body = escape(json.dumps(details, indent=2))
    return f"<details><summary><code>{escape(title)}</code> {escape(summary)}</summary><pre>{body}</pre></details>"
