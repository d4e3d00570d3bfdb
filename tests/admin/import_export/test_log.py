import csv
import io
import json
import tracemalloc
from datetime import UTC, datetime

import pytest
from asgiref.sync import async_to_sync
from django.core.management import CommandError, call_command
from openpyxl import load_workbook

from aitools.admin.import_export import log
from aitools.models import Call
from tests.admin.conftest import url

FORMAT_CHOICES = {"csv": "0", "xlsx": "1", "json": "2"}


def logged(result="", **fields):
    defaults = {"tool_name": "shout", "status": "succeeded", "result_json": json.dumps(result)}
    return Call(**defaults | fields)


def export(client, suffix, query=""):
    return client.post(url("call_export") + query, {"format": FORMAT_CHOICES[suffix]})


def rows_of(data, suffix):
    if suffix == "json":
        return json.loads(data)
    if suffix == "csv":
        return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    header, *rows = load_workbook(io.BytesIO(data)).active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.parametrize("suffix", FORMAT_CHOICES)
def test_it_has_the_lists_filter_order_and_time_zone(admin_client, settings, suffix):
    settings.TIME_ZONE = "Pacific/Auckland"
    noon = datetime(2020, 6, 30, 12, tzinfo=UTC)
    Call.objects.bulk_create(logged(f"größer {n} " * 40, created_at=noon) for n in range(450))
    logged(status="failed").save()
    response = export(admin_client, suffix, "?status__exact=succeeded")
    assert response["Content-Disposition"].endswith(f'.{suffix}"')
    rows = rows_of(response.getvalue(), suffix)
    assert [row["result"].split()[1] for row in rows] == [str(n) for n in reversed(range(450))]
    assert {row["time"] for row in rows} == {"2020-07-01T00:00:00+12:00"}
    assert not any(row.get("agent") for row in rows)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_formula_is_text(dump, suffix):
    logged("=1+1").save()
    assert rows_of(dump("log", suffix), suffix)[0]["result"] == "'=1+1"


@pytest.mark.parametrize("text", ["x" * 40_000, "😀" * 20_000], ids=["letters", "emoji"])
def test_what_xlsx_cannot_hold_is_marked_and_blocks_nothing(dump, text):
    Call.objects.bulk_create([logged(text), logged("bell\a\uffff"), logged("x" * 32_767)])
    long, odd, fitting = (row["result"] for row in rows_of(dump("log", "xlsx"), "xlsx"))
    assert long.startswith(text[:100]) and long.endswith(f"all {len(text)} characters.]")
    assert len(long.encode("utf-16-le")) <= 2 * 32_767
    assert (odd, fitting) == ("bell\ufffd\ufffd", "x" * 32_767)
    assert json.loads(dump("log"))[0]["result"] == text


def test_too_many_calls_are_refused_before_anything_is_written(admin_client, tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_EXPORTED_CALLS", 2)
    Call.objects.bulk_create([logged(), logged()])
    assert len(json.loads(export(admin_client, "json").getvalue())) == 2
    logged().save()
    assert "shorter period" in admin_client.get(export(admin_client, "csv").url).text
    (earlier := tmp_path / "log.csv").write_text("earlier")
    with pytest.raises(CommandError, match="shorter period"):
        call_command("aitools_export", "log", str(earlier))
    assert earlier.read_text() == "earlier"


def test_the_command_prints_a_long_export_unbroken(db):
    Call.objects.bulk_create(logged("ü" * 1000) for _number in range(200))
    call_command("aitools_export", "log", "--format", "csv", stdout=(out := io.StringIO()))
    assert [row["result"] for row in rows_of(out.getvalue().encode(), "csv")] == ["ü" * 1000] * 200


@pytest.mark.parametrize("suffix", FORMAT_CHOICES)
def test_only_a_part_of_the_log_is_in_memory_at_once(admin_client, monkeypatch, suffix):
    monkeypatch.setattr(log, "CALLS_A_QUERY", 10)
    export(admin_client, suffix).getvalue()
    Call.objects.bulk_create(logged(f"{n} {'x' * 20_000}") for n in range(500))
    tracemalloc.start()
    try:
        assert sum(map(len, export(admin_client, suffix).streaming_content))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 500 * 20_000 / 4


def test_it_is_streamed_under_asgi_too(async_client, admin_user):
    Call.objects.bulk_create(logged("x" * 1000) for _number in range(200))
    async_client.force_login(admin_user)

    async def download():
        response = await export(async_client, "json")
        return [piece async for piece in response.streaming_content]

    pieces = async_to_sync(download)()
    assert len(pieces) > 1 and len(json.loads(b"".join(pieces))) == 200
