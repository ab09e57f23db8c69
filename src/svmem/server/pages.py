"""What a browser is sent: the page, and FastAPI's description of the API. None of it needs the token."""

import base64
import hashlib
import re
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

POLICY = "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'"

_PAGE, _SWAGGER = Path(__file__).with_name("page"), Path(str(files("fastapi_offline") / "static"))
_FOLDERS = {"/page": _PAGE, "/docs/files": _SWAGGER}
PAGE_PATHS = {"/", "/docs", "/openapi.json"} | {
    f"{prefix}/{file.relative_to(folder).as_posix()}"
    for prefix, folder in _FOLDERS.items()
    for file in folder.rglob("*")
}


def add_pages(app: FastAPI) -> None:
    for prefix, folder in _FOLDERS.items():
        app.mount(prefix, StaticFiles(directory=folder))

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.get("/docs", include_in_schema=False)
    def api_page() -> HTMLResponse:
        response = get_swagger_ui_html(
            openapi_url="/openapi.json",
            title="svmem API",
            swagger_js_url="/docs/files/swagger-ui-bundle.js",
            swagger_css_url="/docs/files/swagger-ui.css",
            swagger_favicon_url="/page/icon.svg",
            swagger_ui_parameters={"validatorUrl": None},
        )
        inline = re.findall(rb"<script>(.*?)</script>", bytes(response.body), re.DOTALL)
        allowed = (f"'sha256-{base64.b64encode(hashlib.sha256(script).digest()).decode()}'" for script in inline)
        response.headers["Content-Security-Policy"] = f"{POLICY}; script-src 'self' {' '.join(allowed)}"
        return response
