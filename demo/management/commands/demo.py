import os
import socket
import sys
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import BaseCommand, CommandError, call_command
from django.core.servers.basehttp import get_internal_wsgi_application, run

from demo.content import load_site, read_fixture
from demo.local_model import launch, state, weights

HOST = "127.0.0.1"


class Command(BaseCommand):
    help = "Sets up the example site and serves it on loopback, with a local model if need be."

    def add_arguments(self, parser: Any) -> None:
        parser.add_argument("--no-serve", action="store_true", help="Only migrate and load.")

    def handle(self, *args: Any, no_serve: bool, **options: Any) -> None:
        if no_serve:
            self.set_up()
            return
        port = self.free_port()
        model = self.choose_model()
        self.set_up()
        with model:
            self.serve(port)

    def say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()

    def set_up(self) -> None:
        self.say("Preparing the database…")
        # A migration of djangocms-stories prints its steps at any verbosity.
        with redirect_stdout(StringIO()):
            call_command("migrate", interactive=False, verbosity=0)
        if not User.objects.exists():
            self.say("Loading the example site…")
            load_site()

    def free_port(self) -> int:
        port = os.environ.get("PORT") or "8000"
        try:
            with socket.create_server((HOST, int(port))) as probe:
                return probe.getsockname()[1]
        except (OSError, OverflowError, ValueError) as error:
            raise CommandError(f"Cannot serve on port {port}: {error}. Set PORT.") from error

    def choose_model(self) -> AbstractContextManager[None]:
        choice = os.environ.get("DEMO_MODEL", "")
        if not settings.LOCAL_MODEL:
            return self.start_no_model("Using the provider in the OPENAI_ variables.")
        if choice.lower() == "none":
            return self.start_no_model(f"Running without a model. {launch.OTHER_WAYS}")
        if state.status() != state.NOT_RUNNING:
            return self.start_no_model("Using the local model that is already running.")
        file = Path(choice).expanduser().resolve() if choice else None
        if file and not file.is_file():
            raise CommandError(f"DEMO_MODEL is neither “none” nor a file: {file}")
        downloads = not file and not weights.cached_file().exists()
        if downloads:
            self.say(launch.download_notice())
        if shortage := launch.shortage(file):
            return self.start_no_model(f"Running without a model. {shortage} {launch.OTHER_WAYS}")
        if downloads and not self.confirm("Download it?"):
            return self.start_no_model(f"Running without a model. {launch.OTHER_WAYS}")
        return launch.running_model(file)

    def start_no_model(self, reason: str) -> AbstractContextManager[None]:
        self.say(reason)
        return nullcontext()

    def confirm(self, question: str) -> bool:
        if not sys.stdin.isatty():
            return True
        try:
            return input(f"{question} [Y/n] ").strip().lower() in ("", "y", "yes")
        except EOFError:
            return False

    def serve(self, port: int) -> None:
        application = StaticFilesHandler(get_internal_wsgi_application())
        try:
            run(HOST, port, application, threading=True, on_bind=self.greet)
        except KeyboardInterrupt:
            self.say("Stopped.")

    def greet(self, port: int | str) -> None:
        self.say(f"\n  Site   http://{HOST}:{port}/\n  Admin  http://{HOST}:{port}/en/admin/\n\n")
        self.say("  Login     Password")
        for name, role in read_fixture("roles").items():
            self.say(f"  {name:<9} {name:<9} {role['description']}")
        self.say("\nCtrl-C stops the site and the model.")
