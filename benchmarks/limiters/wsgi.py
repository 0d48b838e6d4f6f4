"""Serve a WSGI application on loopback, with an access log like nginx's."""

import time

from werkzeug.serving import run_simple


def serve(application, folder, port):
    def logged(environ, start_response):
        at = time.time()

        def start(status, *rest):
            log.write(f"{at:.3f} {status[:3]} {environ['REQUEST_URI']}\n".encode())
            return start_response(status, *rest)

        return application(environ, start)

    with (folder / "access.log").open("ab", buffering=0) as log:
        run_simple("127.0.0.1", port, logged, threaded=True)
