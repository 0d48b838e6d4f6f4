"""Django REST framework's AnonRateThrottle, a sliding window. Arguments: FOLDER PORT LIMIT."""

import sys
from pathlib import Path

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path

from benchmarks.limiters.wsgi import serve

folder, port, limit = sys.argv[1:]
settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    REST_FRAMEWORK={
        "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.AnonRateThrottle"],
        "DEFAULT_THROTTLE_RATES": {"anon": f"{limit}/second"},
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
        "DEFAULT_AUTHENTICATION_CLASSES": [],
        "UNAUTHENTICATED_USER": None,
    },
)
application = get_wsgi_application()

from rest_framework.decorators import api_view  # noqa: E402  It reads the settings on import.


@api_view()
def page(request):
    return HttpResponse(Path(folder, "pages", str(int(request.GET["page"]))).read_text())


urlpatterns = [path("list", page)]
serve(application, Path(folder), int(port))
