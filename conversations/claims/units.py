"""Units of measure, with their size in a common unit."""

from typing import NamedTuple


class Unit(NamedTuple):
    measures: str
    size: float
    zero: float = 0


_SIZES: dict[str, dict[str, float]] = {
    "length": {
        "mm millimeter millimetre": 0.001,
        "cm centimeter centimetre": 0.01,
        "m meter metre": 1,
        "km kilometer kilometre": 1000,
        "inch inches": 0.0254,
        "ft foot feet": 0.3048,
        "yd yard": 0.9144,
        "mi mile": 1609.344,
    },
    "mass": {
        "mcg µg μg microgram": 1e-6,
        "mg milligram": 0.001,
        "g gram": 1,
        "kg kilo kilogram": 1000,
        "tonne": 1e6,
        "oz ounce": 28.3495,
        "lb pound": 453.592,
    },
    "volume": {"ml milliliter millilitre": 0.001, "l liter litre": 1, "gal gallon": 3.78541},
    "speed": {"km/h kph kmh": 1000, "mph": 1609.344},
    "area": {"ha hectare": 10_000, "acre": 4046.86, "km2 km²": 1e6, "m2 m²": 1},
    "time": {"sec second": 1, "min minute": 60, "h hr hour": 3600, "day": 86_400, "week": 604_800},
    "calendar": {"month": 1, "yr year": 12, "decade": 120},
    "data": {"kb kilobyte": 1e3, "mb megabyte": 1e6, "gb gigabyte": 1e9, "tb terabyte": 1e12},
    "power": {"w watt": 1, "kw kilowatt": 1e3, "mw megawatt": 1e6, "gw gigawatt": 1e9},
    "share": {"% percent pct": 1},
}
UNITS = {
    name + plural: Unit(measures, size)
    for measures, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
    for plural in (("", "s") if len(name) > 1 else ("",))
}
UNITS |= dict.fromkeys(["°c", "celsius"], Unit("temperature", 1))
UNITS |= dict.fromkeys(["°f", "fahrenheit"], Unit("temperature", 5 / 9, 32))


def convert(value: float, unit: Unit, into: Unit) -> float:
    return (value - unit.zero) * unit.size / into.size + into.zero
