"""Flask-Limiter with its default, a fixed window. Arguments: FOLDER PORT LIMIT headers|bare."""

import sys
from pathlib import Path

from flask import Flask, request
from flask_limiter import Limiter
from flask_limiter.util import get_remote_address

from benchmarks.limiters.wsgi import serve

folder, port, limit, headers = sys.argv[1:]
app = Flask(__name__)
limiter = Limiter(
    get_remote_address, app=app, storage_uri="memory://", headers_enabled=headers == "headers"
)


@app.get("/list")
@limiter.limit(f"{limit}/second")
def page():
    return Path(folder, "pages", str(int(request.args["page"]))).read_text()


serve(app, Path(folder), int(port))
