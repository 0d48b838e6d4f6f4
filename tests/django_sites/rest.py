"""Django REST framework: paging, tokens and a throttle. Its argument is the valid token."""

from django.urls import path

from tests.django_sites import project

project.set_up(
    INSTALLED_APPS=[*project.APPS, "rest_framework", "rest_framework.authtoken"],
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
        "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
        "DEFAULT_THROTTLE_RATES": {"user": "10/second"},
        "PAGE_SIZE": 5,
    },
)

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
users = User.objects.bulk_create(User(id=n, username=f"user{n}") for n in range(1, 24))
Token.objects.create(user=users[0], key=project.arguments[0])
project.serve()
