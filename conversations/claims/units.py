"""Units and currencies, each with its size in a common unit."""

from typing import NamedTuple


class Unit(NamedTuple):
    measures: str
    size: float = 1
    zero: float = 0

    def could_be_mistaken_for(self, other: "Unit | None") -> bool:
        return other is not None and self.measures.split()[0] == other.measures.split()[0]


_CURRENCIES = "cad, aud, € eur euro, £ gbp, jpy yen, cny rmb yuan, ₹ inr rupee, chf franc"
_SIZES = {
    "length": "nm nanometer nanometre 1e-9, µm μm micrometer micron 1e-6, mm millimeter millimetre .001, "
    "cm centimeter centimetre .01, m meter metre 1, km kilometer kilometre 1000, inch inches .0254, "
    "ft foot feet .3048, yd yard .9144, mi mile 1609.344",
    "mass": "ng nanogram 1e-9, mcg µg μg microgram 1e-6, mg milligram .001, g gram 1, kg kilo kilogram 1000, "
    "tonne ton 1e6, oz ounce 28.3495, lb 453.592",
    "volume": "µl μl microliter 1e-6, ml milliliter millilitre .001, l liter litre 1, gal gallon 3.78541",
    "speed": "km/h kph kmh 1000, mph 1609.344",
    "area": "ha hectare 1e4, acre 4046.86, km2 km² squarekilometer squarekilometre 1e6, "
    "m2 m² squaremeter squaremetre 1, squarefoot squarefeet .092903, squaremile 2589988",
    "time": "ms millisecond .001, sec second 1, min minute 60, h hr hour 3600, day 86400, week 604800, "
    "month 2629800, yr year 31557600, decade 315576000",
    "data": "kb kilobyte 1e3, mb megabyte 1e6, gb gigabyte 1e9, tb terabyte 1e12",
    "power": "w watt 1, kw kilowatt 1e3, mw megawatt 1e6, gw gigawatt 1e9",
    "energy": "kwh 1e3, mwh 1e6, gwh 1e9, twh 1e12",
    "share": "% percent pct percentagepoint 1, basispoint bps .01",
    "money in dollars": "usd 1, cent .01",
    "data-rate": "kbps 1e3, mbps 1e6, gbps 1e9",
    **{f"money in {names}": f"{names} 1" for names in _CURRENCIES.split(", ")},
}
_SINGLE = {
    name + plural: (Unit(measures, float(size)),)
    for measures, sizes in _SIZES.items()
    for *names, size in map(str.split, sizes.split(", "))
    for name in names
    for plural in (("s", "") if len(name) > 1 else ("",))
}
# Each name with what it can mean.
UNITS: dict[str, tuple[Unit, ...]] = {
    **_SINGLE,
    **dict.fromkeys(["$", "dollar", "dollars"], _SINGLE["usd"] + _SINGLE["cad"] + _SINGLE["aud"]),
    "¥": _SINGLE["yen"] + _SINGLE["yuan"],
    **dict.fromkeys(["pound", "pounds"], _SINGLE["lb"] + _SINGLE["£"]),
    **dict.fromkeys(["°c", "celsius"], (Unit("temperature"),)),
    **dict.fromkeys(["°f", "fahrenheit"], (Unit("temperature", 5 / 9, 32),)),
}
