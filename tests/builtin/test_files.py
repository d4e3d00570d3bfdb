import errno
import socket
import uuid

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, storages
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from aitools import ToolError
from aitools.api import ask, call_tool, decide, undo
from aitools.builtin.files.roots import MAX_FILE_SIZE, Root
from aitools.calls.visibility import may_see_call
from aitools.models import ToolGroup, ToolRecord
from aitools.testing import calls, say
from tests.attachments.samples import pdf
from tests.builtin.enabling import enable

READING = ["file_exists", "get_file_metadata", "get_file_url", "list_files", "read_file"]
WRITING = ["copy_file", "delete_file", "move_file", "write_file"]
BINARY = b"\x89PNG\xff\x00"

on_both = pytest.mark.parametrize("backend", ["disk", "s3"])


@pytest.fixture(scope="module")
def s3_address():
    moto_server = pytest.importorskip("moto.server", reason="pip install 'moto[server]'")
    server = moto_server.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def backend():
    return "disk"


@pytest.fixture(autouse=True)
def storage(db, backend, request, settings, configure, tmp_path):
    if backend == "s3":
        options = {
            "endpoint_url": request.getfixturevalue("s3_address"),
            "bucket_name": uuid.uuid4().hex,
            "access_key": "testing",
            "secret_key": "testing",
            "region_name": "us-east-1",
        }
        chosen = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
    elif backend == "memory":
        chosen = {"BACKEND": "django.core.files.storage.InMemoryStorage"}
    else:
        options = {"location": tmp_path, "base_url": "/media/"}
        chosen = {"BACKEND": "django.core.files.storage.FileSystemStorage", "OPTIONS": options}
    settings.STORAGES = {**settings.STORAGES, "files": chosen}
    configure(FILE_ROOTS={"docs": {"STORAGE": "files", "ROOT": "docs"}})
    storage = storages["files"]
    if backend == "s3":
        storage.bucket.create()
    storage.save("outside.txt", ContentFile(b"Private"))
    storage.save("docs/style.md", ContentFile("Grüße\r\n".encode()))
    enable(*READING, *WRITING, is_default=True)
    return storage


@pytest.fixture
def user(make_user):
    return make_user("editor", "aitools.use_chat", "aitools.read_files", "aitools.write_files")


@pytest.fixture
def call(user):
    return lambda name, **arguments: call_tool(name, arguments, user=user)


def files(storage, folder="docs"):
    """Everything below the folder, with its bytes."""
    folders, names = storage.listdir(folder)
    found = {}
    for name in names:
        with storage.open(f"{folder}/{name}") as file:
            found[name] = file.read()
    for inner in folders:
        found |= {f"{inner}/{k}": v for k, v in files(storage, f"{folder}/{inner}").items()}
    return found


@on_both
def test_reading(call, storage):
    storage.save("docs/old/a b.txt", ContentFile(b"A"))
    storage.save("docs/.env", ContentFile(b"KEY=1"))
    assert call("list_files").result["entries"] == ["old/", "style.md"]
    assert call("list_files", path="/old/").result["entries"] == ["old/a b.txt"]
    assert call("read_file", path="style.md").result == {"path": "style.md", "content": "Grüße\r\n"}
    kinds = [call("file_exists", path=p).result.get("type") for p in ("style.md", "old", "ol")]
    assert kinds == ["file", "folder", None]
    metadata = call("get_file_metadata", path="old/a b.txt").result
    assert (metadata["size"], metadata["media_type"]) == (1, "text/plain")
    assert "/docs/old/a%20b.txt" in call("get_file_url", path="old/a b.txt").result["url"]
    assert "is a folder" in call("read_file", path="old").result["error"]
    assert "no file" in call("get_file_url", path="none.txt").result["error"]
    assert "no folder" in call("list_files", path="style.md").result["error"]


@on_both
def test_a_document_is_read_as_text(call, storage):
    storage.save("docs/offer.pdf", ContentFile(pdf("Solid oak") + b" " * MAX_FILE_SIZE))
    assert call("read_file", path="offer.pdf").result["content"] == "Solid oak"


@on_both
def test_large_and_binary_files_point_to_their_address(call, storage):
    storage.save("docs/large.txt", ContentFile(b"x" * (MAX_FILE_SIZE + 1)))
    storage.save("docs/latin.txt", ContentFile("Grüße".encode("latin-1")))
    storage.save("docs/binary.txt", ContentFile(bytes(range(256))))
    assert call("read_file", path="latin.txt").result["content"] == "Grüße"
    for path in ("large.txt", "binary.txt"):
        assert "get_file_url" in call("read_file", path=path).result["error"]
        assert call("get_file_url", path=path).status == "succeeded"
    # It could not be brought back.
    assert call("delete_file", path="large.txt").status == "failed"
    assert storage.exists("docs/large.txt")


def test_the_largest_file_is_read_whole_in_parts(call, storage):
    text = '"ü\n' * (MAX_FILE_SIZE // 4)
    storage.save("docs/long.txt", ContentFile(text.encode()))
    result, parts = {"next_offset": 0}, []
    while "next_offset" in result:
        result = call("read_file", path="long.txt", offset=result["next_offset"]).result
        parts.append(result["content"])
    assert "".join(parts) == text


def test_a_long_listing_is_paged(call, tmp_path):
    for number in range(250):
        (tmp_path / f"docs/{number:03}.txt").touch()
    first = call("list_files").result
    second = call("list_files", offset=first["next_offset"]).result
    assert len({*first["entries"], *second["entries"]}) == first["total"] == 251
    assert "next_offset" not in second


STYLE = "Grüße\r\n".encode()
WRITES = [
    ("write_file", {"path": "a/b.txt", "content": "Neu"}, {"a/b.txt": b"Neu"}),
    ("write_file", {"path": "style.md", "content": ""}, {"style.md": b""}),
    ("delete_file", {"path": "raw.csv"}, {"raw.csv": None}),
    ("copy_file", {"source": "raw.csv", "destination": "a/c.csv"}, {"a/c.csv": BINARY}),
    (
        "move_file",
        {"source": "style.md", "destination": "raw.csv", "overwrite": True},
        {"style.md": None, "raw.csv": STYLE},
    ),
]


@on_both
@pytest.mark.parametrize(("name", "arguments", "changed"), WRITES)
def test_each_write_and_its_undo(call, user, storage, name, arguments, changed):
    storage.save("docs/raw.csv", ContentFile(BINARY))
    before = files(storage)
    done = call(name, **arguments)
    assert done.status == "succeeded"
    assert files(storage) == {k: v for k, v in (before | changed).items() if v is not None}
    assert undo(done, user=user).status == "succeeded"
    assert files(storage) == before


@on_both
def test_undo_keeps_a_later_change(call, user, storage):
    moved = call("move_file", source="style.md", destination="rules.md")
    call("write_file", path="style.md", content="Later")
    assert undo(moved, user=user).status == "conflict"
    assert files(storage) == {"style.md": b"Later", "rules.md": STYLE}


def test_undo_needs_the_right_to_write(call, user, storage):
    deleted = call("delete_file", path="style.md")
    user.user_permissions.remove(user.user_permissions.get(codename="write_files"))
    assert undo(deleted, user=user).status == "denied"
    assert files(storage) == {}


@on_both
def test_refused_writes_change_nothing(call, storage):
    storage.save("docs/page.html", ContentFile(b"<p>"))
    storage.save("docs/dir.txt/a.txt", ContentFile(b"A"))
    before = files(storage)
    paths = [
        "a.html",
        "a.SVG",
        "a.js",
        "a.php.txt",
        "txt",
        "a.txt.",
        "",
        "dir.txt",
        "style.md/a.md",
    ]
    refused = [call("write_file", path=path, content="x") for path in paths] + [
        call("write_file", path="a.txt", content="ü" * (MAX_FILE_SIZE // 2 + 1)),
        call("copy_file", source="style.md", destination="style.html"),
        call("copy_file", source="style.md", destination="dir.txt/a.txt"),
        call("move_file", source="style.md", destination="./style.md", overwrite=True),
        call("move_file", source="page.html", destination="page.txt"),
        call("delete_file", path="page.html"),
        call("delete_file", path="dir.txt"),
    ]
    assert {each.status for each in refused} == {"denied", "failed"}
    assert not any("reference" in each.result["error"].lower() for each in refused)
    assert files(storage) == before


def test_settings_name_the_extensions(call, configure):
    configure(FILE_EXTENSIONS=["html"])
    assert call("write_file", path="a.html", content="x").status == "succeeded"
    assert call("write_file", path="a.txt", content="x").result["extensions"] == ["html"]


@on_both
@pytest.mark.parametrize("path", ["../outside.txt", "a/../../outside.txt", "..\\outside.txt"])
def test_no_path_leaves_the_root(call, storage, path):
    attempts = [call(name, path=path) for name in [*READING, "delete_file"]] + [
        call("write_file", path=path, content="x"),
        call("copy_file", source=path, destination="a.txt"),
        call("move_file", source="style.md", destination=path, overwrite=True),
    ]
    assert all(each.result["error"].startswith("A path") for each in attempts)
    assert storage.size("outside.txt") == len("Private")


def test_no_link_is_followed(call, tmp_path):
    (tmp_path / "docs/link.txt").symlink_to(tmp_path / "outside.txt")
    (tmp_path / "docs/dangling.txt").symlink_to(tmp_path / "new.txt")
    (tmp_path / "docs/up").symlink_to(tmp_path)
    assert call("list_files").result["entries"] == ["style.md"]
    for path in ("link.txt", "dangling.txt", "up/outside.txt", "up/new.txt"):
        assert call("read_file", path=path).status == "denied"
        assert call("write_file", path=path, content="x").status == "denied"
    assert not (tmp_path / "new.txt").exists()


@hypothesis_settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "a", "\0", "é" * 130, "\u202e", " ", "~"])))
def test_any_path_is_refused_or_inside(tmp_path, pieces):
    try:
        location = Root.from_settings("docs").locate("".join(pieces))
    except ToolError:
        return
    assert location.on_disk.resolve().is_relative_to((tmp_path / "docs").resolve())
    assert not location.is_file()


def test_a_move_that_fails_half_way_is_taken_back(call, storage, monkeypatch):
    def delete(self, name, original=FileSystemStorage.delete):
        if name == "docs/style.md":
            raise PermissionError
        original(self, name)

    monkeypatch.setattr(FileSystemStorage, "delete", delete)
    assert call("move_file", source="style.md", destination="b.md").status != "succeeded"
    assert files(storage) == {"style.md": STYLE}


def test_reading_and_writing_have_their_own_permissions(make_user):
    reader = make_user("reader", "aitools.read_files")
    writer = make_user("writer", "aitools.write_files")
    write = {"path": "style.md", "content": "New"}
    assert call_tool("write_file", write, user=reader).status == "denied"
    assert call_tool("read_file", {"path": "style.md"}, user=writer).status == "denied"
    copy = {"source": "style.md", "destination": "b.md"}
    assert call_tool("copy_file", copy, user=writer).status == "denied"
    [change] = call_tool("write_file", write, user=writer).get_changes()
    assert change.before.startswith("[9 B")


def test_the_log_shows_a_file_only_to_readers(call, make_user):
    read = call("read_file", path="style.md")
    assert may_see_call(read, make_user("a", "aitools.view_call", "aitools.read_files"))
    assert not may_see_call(read, make_user("b", "aitools.view_call"))


def test_groups():
    groups = {g.name: [tool.name for tool in g.tools.all()] for g in ToolGroup.objects.all()}
    assert groups["Read files"] == READING
    assert groups["Manage files"] == sorted(READING + WRITING)


@pytest.mark.parametrize("roots", [{}, {"other": {"ROOT": ""}}, {"docs": {"STORAGE": "none"}}])
def test_a_record_can_use_only_a_root_that_settings_allow(call, configure, roots):
    ToolRecord.objects.filter(name="list_files").update(config={"root": "docs"})
    configure(FILE_ROOTS=roots)
    assert call("list_files").status == "denied"


@pytest.mark.parametrize(("meanwhile", "status"), [(STYLE, "succeeded"), (b"Theirs", "conflict")])
def test_a_write_waits_and_notices_a_colleague(model, user, tmp_path, meanwhile, status):
    file = tmp_path / "docs/style.md"
    model.script(calls(("write_file", {"path": "style.md", "content": "Mine"})), say("Done."))
    run = ask("Rewrite it.", user=user)
    assert (run.status, file.read_bytes()) == ("waiting", STYLE)
    file.write_bytes(meanwhile)
    assert decide(run, user=user, approve=True).calls.get().status == status
    assert file.read_bytes() == (b"Mine" if status == "succeeded" else b"Theirs")


@pytest.mark.parametrize("name", ["read_file", "delete_file"])
def test_a_storage_that_does_not_answer_is_a_result(call, settings, name):
    from botocore.config import Config

    with socket.create_server(("127.0.0.1", 0)) as silent:
        options = {
            "endpoint_url": f"http://127.0.0.1:{silent.getsockname()[1]}",
            **dict.fromkeys(["bucket_name", "access_key", "secret_key"], "testing"),
            "client_config": Config(read_timeout=0.1, retries={"total_max_attempts": 1}),
        }
        chosen = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
        settings.STORAGES = {**settings.STORAGES, "files": chosen}
        result = call(name, path="style.md").result
    assert result == {"error": "The storage failed: ReadTimeoutError."}


def test_a_full_disk_is_named_and_the_old_text_stays(call, storage, monkeypatch):
    def save(self, name, content):
        raise OSError(errno.ENOSPC, "No space left on device", "/srv/private")

    monkeypatch.setattr(FileSystemStorage, "_save", save)
    result = call("write_file", path="style.md", content="New").result
    assert result == {"error": "The storage failed: No space left on device."}
    assert files(storage) == {"style.md": STYLE}


@pytest.mark.parametrize("backend", ["disk", "s3", "memory"])
def test_a_folder_is_not_taken_for_a_file(call, user):
    for text in ("One", "Two"):
        written = call("write_file", path="notes/a.md", content=text)
    assert call("file_exists", path="notes").result["type"] == "folder"
    assert undo(written, user=user).status == "succeeded"
    assert call("read_file", path="notes/a.md").result["content"] == "One"
    assert call("delete_file", path="notes/a.md").status == "succeeded"
    assert call("write_file", path="notes/b.md", content="").status == "succeeded"
