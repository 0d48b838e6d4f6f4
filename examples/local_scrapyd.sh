#!/bin/sh
# What `make scrapyd` runs: a daemon on loopback, with this project deployed, until Ctrl-C.
# Usage: local_scrapyd.sh BIN_FOLDER
set -eu
bin=$1
port=${SCRAPYD_PORT:-6800}

listens() {
    "$bin/python" -c "import socket, sys; sys.exit(socket.socket().connect_ex(('127.0.0.1', $port)))"
}

if listens; then
    echo "Port $port is taken. Choose another: make scrapyd SCRAPYD_PORT=6801" >&2
    exit 1
fi
mkdir -p .scrapyd
printf '[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = %s\npoll_interval = 1\n' "$port" \
    > .scrapyd/scrapyd.conf
(cd .scrapyd && exec "$bin/scrapyd" >> scrapyd.log 2>&1) &
daemon=$!
trap 'kill "$daemon" 2> /dev/null || true' EXIT
trap 'exit 0' INT TERM

until listens; do
    if ! kill -0 "$daemon" 2> /dev/null; then
        tail .scrapyd/scrapyd.log >&2
        exit 1
    fi
    sleep 0.2
done
"$bin/crawler" deploy "http://127.0.0.1:$port"
echo "scrapyd is at http://127.0.0.1:$port, with its logs and output in .scrapyd/. Ctrl-C stops it."
wait "$daemon"
