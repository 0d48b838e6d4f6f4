"""Django's admin, with a list of trees. Arguments: FOLDER PORT SESSION."""

import sys
from datetime import date
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.urls import path

folder, port, session_key = sys.argv[1:]
settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    SECRET_KEY="only for tests",
    ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": Path(folder, "db")}},
    INSTALLED_APPS=[
        f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "sessions")
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
    STATIC_URL="/static/",
)
django.setup()

# These read the settings on import.
from django.contrib import admin  # noqa: E402
from django.contrib.auth.models import User  # noqa: E402
from django.contrib.sessions.backends.db import SessionStore  # noqa: E402
from django.db import connection, models  # noqa: E402


class Tree(models.Model):
    name = models.CharField(max_length=40)
    planted = models.DateField()
    evergreen = models.BooleanField()
    height = models.IntegerField(null=True)
    note = models.TextField()

    class Meta:
        app_label = "auth"

    def __str__(self):
        return self.name


@admin.register(Tree)
class TreeAdmin(admin.ModelAdmin):
    list_display = ("name", "planted", "evergreen", "height")
    list_filter = ("evergreen", "planted")
    search_fields = ("name",)
    readonly_fields = ("planted",)
    ordering = ("id",)
    list_per_page = 10


urlpatterns = [path("admin/", admin.site.urls)]
call_command("migrate", verbosity=0)
with connection.schema_editor() as editor:
    editor.create_model(Tree)
for n in range(1, 22):
    Tree.objects.create(
        name=f"Tree {n}",
        planted=date(2020, 5, n),
        evergreen=n > 12,
        height=n if n % 4 else None,
        note=f"On tree {n}",
    )
user = User.objects.create_superuser("keeper")
session = SessionStore()
session.update(
    {
        "_auth_user_id": str(user.pk),
        "_auth_user_backend": "django.contrib.auth.backends.ModelBackend",
        "_auth_user_hash": user.get_session_auth_hash(),
    }
)
session.create()
session.model.objects.update(session_key=session_key)
call_command("runserver", f"127.0.0.1:{port}", "--noreload", "--skip-checks")
