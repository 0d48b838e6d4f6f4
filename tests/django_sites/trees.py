"""Django's admin, with a list of trees. Its argument is the key of a signed-in session."""

from datetime import date

from django.urls import path

from tests.django_sites import project

project.set_up()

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
session.model.objects.update(session_key=project.arguments[0])
project.serve()
