"""Against a loopback copy of the replies that Open-Meteo documents."""

import itertools
import time
from urllib.parse import parse_qsl, urlsplit

import pytest

from aitools.api import call_tool
from aitools.builtin.weather import GetWeather
from aitools.testing import registered
from tests.builtin.web.site import running_site

PLACES = [
    {"name": "Paris", "latitude": 48.85, "longitude": 2.35, "country": "France"},
    {"name": "Paris", "latitude": 33.66, "longitude": -95.56, "admin1": "Texas", "country": "USA"},
]
FORECAST = {
    "current_units": {
        "temperature_2m": "°C",
        "relative_humidity_2m": "%",
        "wind_speed_10m": "km/h",
    },
    "current": {
        "time": "2026-03-01T12:00",
        "interval": 900,
        "weather_code": 3,
        "temperature_2m": 7.5,
        "relative_humidity_2m": 80,
        "wind_speed_10m": 11.9,
    },
    "daily_units": {
        "temperature_2m_min": "°C",
        "temperature_2m_max": "°C",
        "precipitation_sum": "mm",
    },
    "daily": {
        "time": ["2026-03-01", "2026-03-02"],
        "weather_code": [61, None],
        "temperature_2m_min": [2.0, -1.0],
        "temperature_2m_max": [9.0, 4.0],
        "precipitation_sum": [1.2, None],
    },
}


@pytest.fixture
def service(configure):
    with running_site() as site:
        configure(
            GEOCODING_URL=site.serve("/v1/search", {"results": PLACES}),
            WEATHER_URL=site.serve("/v1/forecast", FORECAST) + "?apikey=customer",
        )
        yield site


@pytest.fixture
def weather(service, make_user):
    def ask(config=(), **arguments):
        with registered(GetWeather, config=dict(config)):
            return call_tool("get_weather", arguments, user=make_user("editor")).result

    return ask


def test_the_weather_by_the_name_of_a_place(weather):
    result = weather(place="Paris", days=2)
    assert (result["place"], result["other_matches"]) == ("Paris, France", ["Paris, Texas, USA"])
    assert (result["now"]["conditions"], result["now"]["temperature"]) == ("overcast", "7.5 °C")
    first, second = result["forecast"]
    assert (first["conditions"], first["precipitation"]) == ("rain", "1.2 mm")
    assert second == {
        "time": "2026-03-02",
        "conditions": "unknown",
        "low": "-1.0 °C",
        "high": "4.0 °C",
    }


def test_a_region_is_looked_for_among_all_places_of_that_name(service, weather):
    service.serve("/v1/search", {"results": PLACES[1:] * 9})
    assert len(weather(place="Paris, Texas")["other_matches"]) == 3
    assert "count=100" in service.requests[0].path


def test_arguments_and_units_reach_the_service(service, weather):
    weather({"units": "imperial"}, place="A&count=9", days=5)
    search, forecast = (dict(parse_qsl(urlsplit(r.path).query)) for r in service.requests)
    assert search == {"name": "A&count=9", "count": "4", "language": "en"}
    wanted = {"latitude": "48.85", "forecast_days": "5", "temperature_unit": "fahrenheit"}
    assert {**wanted, "apikey": "customer"}.items() <= forecast.items()


@pytest.mark.parametrize(
    ("path", "answer", "status", "message"),
    [
        ("/v1/search", {"generationtime_ms": 0.5}, 200, "No place is called “Paris”"),
        ("/v1/forecast", {"error": True, "reason": "Latitude is wrong"}, 400, "Latitude is wrong"),
        ("/v1/forecast", "<h1>Down</h1>", 503, "failed: 503"),
        ("/v1/forecast", {"daily": None}, 200, "could not be read"),
    ],
)
def test_failures_are_readable(service, weather, path, answer, status, message):
    service.serve(path, answer, status=status)
    assert message in weather(place="Paris")["error"]


def test_a_slow_service_times_out(service, weather, configure):
    configure(TOOL_TIMEOUT=0.2)
    service.serve("/v1/search", (time.sleep(0.02) or b" " for _ in itertools.count()))
    assert "did not answer within" in weather(place="Paris")["error"]
