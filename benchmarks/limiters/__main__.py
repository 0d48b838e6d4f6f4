"""A hidden limit of 10/s and a ceiling of 100/s, as real limiters enforce it."""

from functools import partial

from benchmarks.limiters import servers
from benchmarks.limiters.servers import AS_429, BURST, LIMIT, WITH_RETRY_AFTER
from benchmarks.trials import run_side_by_side, run_trial

NO_BURST = "limit_req zone=hidden;"
DELAYING = "limit_req zone=hidden burst=5;"


def behind(server, *arguments, **options):
    def case(name):
        return run_trial(name, lambda folder: server(folder, *arguments, **options)).pace(LIMIT)

    return case


nginx = partial(behind, servers.nginx)
CASES = {
    "flexible-block-10s": behind(servers.express, "rate-limiter-flexible", seconds=10),
    "nginx-burst": nginx(BURST),
    "nginx-burst-429": nginx(BURST + AS_429),
    "nginx-burst-retry-after": nginx(BURST + WITH_RETRY_AFTER),
    "nginx-no-burst": nginx(NO_BURST),
    "nginx-no-burst-429": nginx(NO_BURST + AS_429),
    "nginx-no-burst-retry-after": nginx(NO_BURST + WITH_RETRY_AFTER),
    "nginx-delaying": nginx(DELAYING),
    "nginx-delaying-429": nginx(DELAYING + AS_429),
    "haproxy-10s": behind(servers.haproxy, window=10),
    "flask-bare": behind(servers.flask_limiter, headers=False),
    "flask-headers": behind(servers.flask_limiter, headers=True),
    "django": behind(servers.django_rest_framework),
    "express-1s": behind(servers.express, "express-rate-limit", seconds=1),
    "express-5s": behind(servers.express, "express-rate-limit", seconds=5),
}

if __name__ == "__main__":
    run_side_by_side(__doc__, CASES)
