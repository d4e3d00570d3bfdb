from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError, connections, router

from aitools import ToolError
from aitools.builtin.similarity import SimilaritySearch
from aitools.builtin.similarity.sources import Source, get_sources, settings_problem
from aitools.models.passages import IndexedSource, Passage, StaleMark


class Command(BaseCommand):
    help = "Brings the index of the similarity search up to date, skipping what is unchanged."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "sources", nargs="*", type=str.lower, help="Such as pages. By default, all of them."
        )
        parser.add_argument("--force", action="store_true", help="Embed everything again.")

    def handle(self, *args: Any, sources: list[str], force: bool, **options: Any) -> None:
        if missing := SimilaritySearch.missing_requirements():
            raise CommandError(f"Install {', '.join(missing)} first.")
        if problem := settings_problem():
            raise CommandError(f'AITOOLS["EMBEDDINGS"]: {problem}')
        known = get_sources()
        if unknown := set(sources) - set(known):
            raise CommandError(f"There is no source {min(unknown)}. Use: {', '.join(known)}.")
        self.verbose = options["verbosity"] > 0
        self.set_up_pgvector()
        self.drop_other_sources(list(known))
        try:
            for name in sources or known:
                self.index(known[name], force)
        except (ToolError, TimeoutError) as error:
            reason = str(error) or "The provider did not answer in time."
            raise CommandError(f"{reason} Run the command again to go on from here.") from error

    def set_up_pgvector(self) -> None:
        from aitools.builtin.similarity.vectors import PgvectorStore

        if connections[router.db_for_write(Passage)].vendor == "postgresql":
            try:
                PgvectorStore().set_up()
            except DatabaseError as error:
                self.stderr.write(
                    f"pgvector is not used, so each process holds the vectors: {error}"
                )

    def drop_other_sources(self, names: list[str]) -> None:
        IndexedSource.objects.exclude(name__in=names).delete()
        Passage.objects.exclude(source__in=names).delete()
        StaleMark.objects.exclude(source__in=names).delete()

    def index(self, source: Source, force: bool) -> None:
        from tqdm import tqdm

        from aitools.builtin.similarity.index import Indexer

        indexer = Indexer(source)
        if force or not indexer.is_prepared():
            indexer.reset()
        else:
            indexer.mark_all()
        # With None, there is a bar on a terminal and none in a cron job's mail.
        hidden = None if self.verbose else True
        with tqdm(desc=source.name, total=indexer.marks.count(), disable=hidden, unit="") as bar:
            for count in indexer.catch_up():
                bar.update(count)
        if self.verbose:
            unchanged = indexer.passages.count() - indexer.embedded
            self.stdout.write(
                f"{source.name}: {indexer.embedded} passages embedded, {unchanged} unchanged, "
                f"{indexer.removed} removed."
            )
