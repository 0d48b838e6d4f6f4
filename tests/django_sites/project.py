"""What the sites share: the settings that Django's admin needs, a database, and the server."""

import sys
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command

folder, port, *arguments = sys.argv[1:]

APPS = [
    f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "sessions", "messages")
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
USUAL = {
    "ALLOWED_HOSTS": ["127.0.0.1"],
    "SECRET_KEY": "only for tests",
    "ROOT_URLCONF": "__main__",
    "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": Path(folder, "db")}},
    "INSTALLED_APPS": APPS,
    "MIDDLEWARE": MIDDLEWARE,
    "PASSWORD_HASHERS": ["django.contrib.auth.hashers.MD5PasswordHasher"],
    "TEMPLATES": [
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": PROCESSORS},
        }
    ],
    "STATIC_URL": "/static/",
}


def set_up(**own_settings):
    settings.configure(**USUAL | own_settings)
    django.setup()
    call_command("migrate", verbosity=0)


def serve():
    call_command("runserver", f"127.0.0.1:{port}", "--noreload", "--skip-checks")
