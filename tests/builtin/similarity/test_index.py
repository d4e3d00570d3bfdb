from io import StringIO

import numpy as np
import pytest
from django.contrib.auth.models import Group
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from hypothesis import given
from hypothesis import strategies as st

from aitools.api import call_tool
from aitools.builtin.checks import check_builtin_settings
from aitools.builtin.similarity import following, index, tools, vectors
from aitools.builtin.similarity.embedding import FLOAT, embed
from aitools.builtin.similarity.sources import ModelSource, plain_text
from aitools.models.passages import Passage, StaleMark
from tests.builtin.similarity.conftest import MODEL


class Terminal(StringIO):
    def isatty(self):
        return True


def rebuild(*arguments):
    output = StringIO()
    call_command("aitools_index", "auth.group", *arguments, stdout=output)
    return output.getvalue().strip().removeprefix("auth.group: ")


PIECES = ["word " * 100, "x" * 599, "ü", " ", "\n", "\xa0", "\u2028"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_splitting_loses_nothing_and_keeps_the_limit(text):
    passages = index.split_passages(text)
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(0 < len(passage) <= index.PASSAGE_LENGTH for passage in passages)


def test_plain_text():
    source = "<h2>Fish &amp; chips</h2><p>1 < 2, <b>b</b>old<br>end</p><script>x</script>"
    assert index.split_passages(plain_text(source)) == ["Fish & chips\n1 < 2, bold\nend"]


def test_the_index_follows_saves_and_deletes(local_model, search, committed):
    assert search("bread") == []
    with committed():
        group = Group.objects.create(name="Bakers")
    assert search("bread") == ["Bakers"]
    with committed():
        group.name = "Astronauts"
        group.save()
    assert search("space travel", key="text") == ["Astronauts"]
    with committed():
        group.delete()
    assert search("space travel") == []
    assert not Passage.objects.exists()


def test_saves_cost_one_query_after_the_commit(local_model, committed, django_assert_num_queries):
    with django_assert_num_queries(10 + 1), committed(), django_assert_num_queries(10):
        for number in range(10):
            Group.objects.create(name=str(number))
    assert not Passage.objects.exists()


def test_without_the_setting_a_save_costs_nothing(db, committed, django_assert_num_queries):
    with django_assert_num_queries(1), committed():
        Group.objects.create(name="Bakers")


def test_a_broken_index_does_not_break_a_save(local_model, committed, monkeypatch, caplog):
    def fail(marks):
        raise DatabaseError

    monkeypatch.setattr(following, "mark_stale", fail)
    with committed():
        Group.objects.create(name="Bakers")
    assert "missed an edit" in caplog.text


def test_a_save_during_indexing_is_not_lost(local_model, search, committed, monkeypatch):
    group = Group.objects.create(name="Bakers")

    def embed_while_saving(texts):
        if group.name == "Bakers":
            group.name = "Astronauts"
            with committed():
                group.save()
        return embed(texts)

    monkeypatch.setattr(index, "embed", embed_while_saving)
    assert search("space travel", key="text") == ["Astronauts"]


def test_a_backlog_is_told_and_worked_off(local_model, superuser, monkeypatch):
    monkeypatch.setattr(tools, "CATCH_UP_SHARE", -1)
    Group.objects.bulk_create(Group(name=f"Bakers {number}") for number in range(30))
    results = [
        call_tool("similarity_search", {"query": "bread"}, user=superuser).result for _ in range(2)
    ]
    assert results[0]["hits"]
    assert ["note" in result for result in results] == [True, False]


def test_an_unreadable_row_does_not_end_searching(local_model, search, committed, monkeypatch):
    Group.objects.create(name="Bakers")
    rebuild()
    with committed():
        Group.objects.create(name="Astronauts")
    monkeypatch.setattr(ModelSource, "read", lambda self, keys: 1 / 0)
    assert search("bread") == ["Bakers"]
    assert StaleMark.objects.filter(source="auth.group").exists()


def test_the_command_skips_what_is_unchanged(local_model, configure, monkeypatch):
    Group.objects.bulk_create(Group(name=name) for name in ("Bakers", "Drivers", "Gardeners"))
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    assert rebuild() == "3 passages embedded, 0 unchanged, 0 removed."
    assert "100%" in terminal.getvalue()
    Group.objects.filter(name="Bakers").update(name="Cooks")
    Group.objects.filter(name="Drivers").delete()
    assert rebuild() == "1 passages embedded, 1 unchanged, 2 removed."
    assert rebuild("--force") == "2 passages embedded, 0 unchanged, 0 removed."
    configure(EMBEDDINGS={"MODEL": MODEL})
    call_command("aitools_index", verbosity=0)
    assert not Passage.objects.exists()


def test_the_store_ranks_past_its_first_candidates(local_model, monkeypatch):
    monkeypatch.setattr(vectors, "_FIRST_CANDIDATES", 2)
    names = ["Bakers of bread", "Bakers", "Cooks", "Astronauts"]
    keys = [str(Group.objects.create(name=name).pk) for name in names]
    rebuild()
    query, *rows = embed(["Bakers of bread", *names])
    ranked = list(vectors.get_store().rank("auth.group", query, -1))
    assert [key for _, key, _, _ in ranked] == keys
    assert [score for *_, score in ranked] == pytest.approx([r @ query for r in rows], abs=1e-5)


@pytest.mark.parametrize("may_create", [True, False])
def test_the_command_sets_up_pgvector_where_it_can(db, configure, monkeypatch, capsys, may_create):
    def refuse(execute, sql, *args):
        if sql.startswith("CREATE EXTENSION") and not may_create:
            sql = "CREATE EXTENSION not_installed"
        return execute(sql, *args)

    configure(EMBEDDINGS={"MODEL": MODEL, "SOURCES": {"auth.Group": ["name"]}})
    vector = np.array([0.6, 0.8], FLOAT)
    monkeypatch.setattr(index, "embed", lambda texts: [vector] * len(texts))
    group = Group.objects.create(name="Bakers")
    indexer = index.Indexer(ModelSource("auth.Group", ["name"]))
    indexer.reset()
    list(indexer.catch_up())
    with connection.execute_wrapper(refuse):
        assert rebuild() == "0 passages embedded, 1 unchanged, 0 removed."
    store, on_postgresql = vectors.get_store(), connection.vendor == "postgresql"
    assert store.name == ("pgvector" if on_postgresql and may_create else "embedded")
    assert ("pgvector is not used" in capsys.readouterr().err) == (on_postgresql and not may_create)
    assert [key for _, key, _, _ in store.rank("auth.group", vector, 0.99)] == [str(group.pk)]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"MODLE": "x"}, "MODLE"),
        ({"PROVIDER": "default"}, "MODEL is not set"),
        ({"MODEL": "x", "PROVIDER": "none"}, "not in PROVIDERS"),
        ({"MODEL": "x", "SOURCES": ["auth.Group"]}, "must be a dict"),
        ({"MODEL": "x", "SOURCES": {"auth.Nothing": ["name"]}}, "auth.Nothing"),
        ({"MODEL": "x", "SOURCES": {"auth.Group": ["title"]}}, "title"),
        ({"MODEL": "x", "SOURCES": {"auth.User": ["password"]}}, "password"),
    ],
)
def test_mistakes_in_the_setting_are_named(configure, setting, cause):
    configure(EMBEDDINGS=setting)
    [warning] = check_builtin_settings()
    assert cause in warning.msg
    with pytest.raises(CommandError, match=cause):
        rebuild()


def test_a_folder_without_the_model_is_named(db, configure, tmp_path):
    configure(EMBEDDINGS={"MODEL": str(tmp_path), "SOURCES": {"auth.Group": ["name"]}})
    Group.objects.create(name="Bakers")
    with pytest.raises(CommandError, match="could not be loaded"):
        rebuild()
