from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from aitools import Tool, ToolContext, ToolError, register_tools
from aitools.conf import get_settings

MOST_MATCHES = 4
MOST_SEARCHED = 100
# The WMO codes that Open-Meteo reports.
CONDITIONS = {
    0: "clear sky",
    1: "mainly clear",
    2: "partly cloudy",
    3: "overcast",
    **dict.fromkeys((45, 48), "fog"),
    **dict.fromkeys((51, 53, 55), "drizzle"),
    **dict.fromkeys((56, 57), "freezing drizzle"),
    **dict.fromkeys((61, 63), "rain"),
    65: "heavy rain",
    **dict.fromkeys((66, 67), "freezing rain"),
    **dict.fromkeys((71, 73, 77), "snow"),
    75: "heavy snow",
    **dict.fromkeys((80, 81, 82), "rain showers"),
    **dict.fromkeys((85, 86), "snow showers"),
    95: "thunderstorm",
    **dict.fromkeys((96, 99), "thunderstorm with hail"),
}
# Our name for each of Open-Meteo's variables.
CURRENT = {
    "temperature_2m": "temperature",
    "relative_humidity_2m": "humidity",
    "wind_speed_10m": "wind",
}
DAILY = {
    "temperature_2m_min": "low",
    "temperature_2m_max": "high",
    "precipitation_sum": "precipitation",
}
IMPERIAL = {
    "temperature_unit": "fahrenheit",
    "wind_speed_unit": "mph",
    "precipitation_unit": "inch",
}


class GetWeather(Tool):
    name = "get_weather"
    description = _("Tells the weather and the forecast for a place, from Open-Meteo.")
    prompt = "Get the current weather at a place, and its forecast."
    parameters = {
        "type": "object",
        "properties": {
            "place": {
                "type": "string",
                "minLength": 2,
                "maxLength": 100,
                "description": 'A town, as in "Bonn" or "Paris, Texas".',
            },
            "days": {
                "type": "integer",
                "minimum": 1,
                "maximum": 16,
                "description": "Days of forecast, from today. Default 1.",
            },
        },
        "required": ["place"],
    }
    config_schema = {
        "type": "object",
        "properties": {
            "units": {
                "title": _("Units"),
                "enum": ["metric", "imperial"],
                "type": "string",
                "default": "metric",
            }
        },
    }
    read_only = True
    starts_enabled = True
    activity_label = _("Looking up the weather…")
    done_label = _("Looked up the weather")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        try:
            place, *others = self._find(arguments["place"], context.locale)
            result = {"place": _label(place), **self._weather(place, int(arguments.get("days", 1)))}
            return {**result, "other_matches": list(map(_label, others))} if others else result
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ToolError(gettext("The weather service's answer could not be read.")) from None

    def _find(self, name: str, locale: str) -> list[dict[str, Any]]:
        # Open-Meteo may cut its list to `count` before it filters by the region after the comma.
        count = MOST_SEARCHED if "," in name else MOST_MATCHES
        query = {"name": name.strip(), "count": count, "language": locale.partition("-")[0]}
        if places := _ask(get_settings().GEOCODING_URL, query).get("results"):
            return places[:MOST_MATCHES]
        raise ToolError(gettext("No place is called “%s”. Try the nearest town.") % name)

    def _weather(self, place: dict[str, Any], days: int) -> dict[str, Any]:
        query = {
            "latitude": place["latitude"],
            "longitude": place["longitude"],
            "current": ",".join(["weather_code", *CURRENT]),
            "daily": ",".join(["weather_code", *DAILY]),
            "forecast_days": days,
            "timezone": "auto",
            **(IMPERIAL if self.config["units"] == "imperial" else {}),
        }
        answer = _ask(get_settings().WEATHER_URL, query)
        columns = answer["daily"]
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return {
            "now": _readable(answer["current"], answer["current_units"], CURRENT),
            "forecast": [_readable(row, answer["daily_units"], DAILY) for row in rows],
        }


def _ask(url: str, query: dict[str, Any]) -> Any:
    from aitools.builtin.web.fetching import fetch_trusted

    response = fetch_trusted(url, query)
    if not response.is_success:
        reason = response.json()["reason"] if response.status_code == 400 else response.status_code
        raise ToolError(gettext("The weather service failed: %s") % reason)
    return response.json()


def _label(place: dict[str, Any]) -> str:
    return ", ".join(filter(None, (place["name"], place.get("admin1"), place.get("country"))))


def _readable(values: dict[str, Any], units: dict[str, str], names: dict[str, str]) -> Any:
    measured = {
        name: f"{values[key]} {units[key]}"
        for key, name in names.items()
        if values[key] is not None
    }
    conditions = CONDITIONS.get(values["weather_code"], "unknown")
    return {"time": values["time"], "conditions": conditions, **measured}


@receiver(register_tools)
def weather_tools(sender: Any, **kwargs: Any) -> type[Tool]:
    return GetWeather
