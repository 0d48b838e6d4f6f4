"""Django REST framework: paging, tokens and a throttle. Arguments: FOLDER PORT KEY."""

import sys
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.urls import path

folder, port, key = sys.argv[1:]
settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    SECRET_KEY="only for tests",
    ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": Path(folder, "db")}},
    INSTALLED_APPS=[
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "rest_framework.authtoken",
    ],
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
        "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
        "DEFAULT_THROTTLE_RATES": {"user": "10/second"},
        "PAGE_SIZE": 5,
    },
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
    STATIC_URL="/static/",
)
settings.INSTALLED_APPS.append("rest_framework")  # With it, the pages that it shows to browsers.
django.setup()

# These read the settings on import.
from django.contrib.auth.models import User  # noqa: E402
from rest_framework import generics, pagination, serializers  # noqa: E402
from rest_framework.authtoken.models import Token  # noqa: E402


class Person(serializers.Serializer):
    id = serializers.IntegerField()
    username = serializers.CharField()


class ByCursor(pagination.CursorPagination):
    ordering = "id"


def people(paging):
    return generics.ListAPIView.as_view(
        queryset=User.objects.order_by("id"), serializer_class=Person, pagination_class=paging
    )


urlpatterns = [
    path("page", people(pagination.PageNumberPagination)),
    path("offset", people(pagination.LimitOffsetPagination)),
    path("cursor", people(ByCursor)),
]
call_command("migrate", verbosity=0)
users = User.objects.bulk_create(User(id=n, username=f"user{n}") for n in range(1, 24))
Token.objects.create(user=users[0], key=key)
call_command("runserver", f"127.0.0.1:{port}", "--noreload", "--skip-checks")
