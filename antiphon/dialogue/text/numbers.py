"""English readings of tokens that hold digits, as far as the token alone decides them."""

import re
from collections.abc import Callable

from num2words import num2words

NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+"
MONTHS = re.findall(r"\w+", "January February March April May June July August September October November December")
SCALES = {"k": "thousand", "K": "thousand", "M": "million", "m": "million", "B": "billion", "bn": "billion"}
CURRENCIES = {"$": ("dollar", "cent", "cents"), "€": ("euro", "cent", "cents"), "£": ("pound", "penny", "pence")}
# "(s)" marks the plural ending.
UNITS = {
    "km": "kilometer(s)", "m": "meter(s)", "cm": "centimeter(s)", "mm": "millimeter(s)", "mi": "mile(s)",
    "ft": "feet", "kg": "kilogram(s)", "g": "gram(s)", "mg": "milligram(s)", "lb": "pound(s)", "lbs": "pound(s)",
    "oz": "ounce(s)", "L": "liter(s)", "ml": "milliliter(s)", "mL": "milliliter(s)", "tsp": "teaspoon(s)",
    "tbsp": "tablespoon(s)", "mph": "mile(s) per hour", "km/h": "kilometer(s) per hour", "m/s": "meter(s) per second",
    "ms": "millisecond(s)", "sec": "second(s)", "min": "minute(s)", "hr": "hour(s)", "hrs": "hour(s)",
    "MB": "megabyte(s)", "GB": "gigabyte(s)", "TB": "terabyte(s)", "kW": "kilowatt(s)", "kWh": "kilowatt hour(s)",
    "°": "degree(s)", "°C": "degree(s) Celsius", "°F": "degree(s) Fahrenheit", "%": "percent", "¢": "cent(s)",
    "km/s": "kilometer(s) per second",
}  # fmt: skip
_SYMBOLS = {
    "&": "and", "+": "plus", "=": "equals", "*": "times", "×": "times", "÷": "divided by", "−": "minus",
    "**": "to the power of", "^": "to the power of", "<": "less than", ">": "greater than", "@": "at",
    "%": "percent", "~": "about", "≈": "about", "_": "",
}  # fmt: skip
_FRACTION_GLYPHS = {"½": "1/2", "⅓": "1/3", "⅔": "2/3", "¼": "1/4", "¾": "3/4"}
_MAX_CARDINAL_DIGITS = 15


def _spell(value: str | int, form: str = "cardinal") -> str:
    return str(num2words(int(value), to=form)).replace(",", "")


def digits(text: str) -> str:
    return ", ".join(" ".join(map(_spell, group)) for group in re.findall(r"\d+", text))


def ordinal(text: str) -> str:
    return _spell(text, "ordinal")


def cardinal(text: str) -> str:
    whole, _, decimals = text.replace(",", "").partition(".")
    is_code = len(whole) > _MAX_CARDINAL_DIGITS or (len(whole) > 1 and whole[0] == "0")
    spoken = digits(whole) if is_code or not whole else _spell(whole)
    return f"{spoken} point {digits(decimals)}".strip() if decimals else spoken


def unit(symbol: str, amount: str) -> str:
    name = UNITS[symbol]
    return name.replace("(s)", "").replace("feet", "foot") if amount == "1" else name.replace("(s)", "s")


def _price(currency: str, amount: str, scale: str | None) -> str:
    major, minor, minors = CURRENCIES[currency]
    whole, _, cents = amount.partition(".")
    if scale or len(cents) > 2:
        return f"{cardinal(amount)} {SCALES.get(scale or '', '')} {major}s"
    spoken_whole = f"{cardinal(whole or '0')} {major}{'' if whole == '1' else 's'}"
    if not (count := int(cents.ljust(2, "0"))):
        return spoken_whole
    spoken_cents = f"{_spell(count)} {minor if count == 1 else minors}"
    return f"{spoken_whole} and {spoken_cents}" if whole.strip("0") else spoken_cents


def _time(hour: str, minute: str | None, half_day: str | None = None) -> str:
    if minute and minute != "00":
        past = f"oh {_spell(minute)}" if minute[0] == "0" else _spell(minute)
    else:
        past = "" if half_day else "o'clock" if 0 < int(hour) <= 12 else "hundred"
    return f"{_spell(hour)} {past} {half_day.upper() + '-M' if half_day else ''}"


def _date(month: str, day: str, year: str) -> str:
    if int(month) > 12:
        month, day = day, month
    if not 1 <= int(month) <= 12:
        return ", ".join(map(cardinal, (day, month, year)))
    return f"{MONTHS[int(month) - 1]} {ordinal(day)}, {_spell(year, 'year')}"


def _fraction(top: str, bottom: str) -> str:
    if int(top) >= int(bottom):
        return f"{_spell(top)} {_spell(bottom)}" if top + bottom in ("247", "5050") else f"{top} over {bottom}"
    part = {"2": "half", "4": "quarter"}.get(bottom) or ordinal(bottom)
    return f"{_spell(top)} {part}{'' if top == '1' else 's'}"


def _rule(pattern: str, reading: Callable[..., str]) -> tuple[re.Pattern[str], Callable[..., str]]:
    return re.compile(pattern), reading


# The first rule that matches the whole token reads it, given the pattern's groups.
_RULES = [
    _rule(r"(\d{4})-(0\d|1[0-2])-([0-3]\d)", lambda year, month, day: _date(month, day, year)),
    _rule(r"(\d\d?)/(\d\d?)/(\d{4}|\d\d)", _date),
    _rule(r"(\+?)((?:\d{1,3}[-.])?\d{3}\)?[-.]?\d{3}[-.]\d{4}|\d{3}-\d\d(?!00)\d\d|\d+(?:-\d+){2,}|\d{4,}(?!000)\d{3})",
          lambda plus, number: f"{plus} {digits(number)}"),
    _rule(r"(\d+(?:\.\d+){2,})", lambda version: " point ".join(map(cardinal, version.split(".")))),
    _rule(r"[-−]([$€£]?\.?\d.*)", lambda rest: f"minus {read(rest)}"),
    _rule(r"~(.+)", lambda rest: f"about {read(rest)}"),
    _rule(r"#(\d+)", lambda number: f"number {cardinal(number)}"),
    _rule(r"(911)", digits),
    _rule(r"(\d\.\d)/(5|10)", lambda score, best: f"{score} out of {best}"),
    _rule(r"(1[1-9]\d\d|20\d\d)", lambda year: _spell(year, "year")),
    _rule(r"((?:1\d|20)\d0|[1-9]0)['’]?s", lambda decade: re.sub("y$", "ie", _spell(decade, "year")) + "s"),
    _rule(r"(\d{1,9})(?:st|nd|rd|th)", ordinal),
    _rule(r"(\d\d?)(?::([0-5]\d))?([apAP])\.?[mM]", _time),
    _rule(r"([01]?\d|2[0-4]):([0-5]\d)", _time),
    _rule(rf"([$€£])({NUMBER})({'|'.join(SCALES)})?", _price),
    _rule(rf"({NUMBER})([$€£])", lambda amount, currency: _price(currency, amount, None)),
    _rule(rf"([$€£])({NUMBER})[-–]({NUMBER})", lambda sign, low, high: f"{low} to {_price(sign, high, None)}"),
    _rule(rf"([$€£](?:{NUMBER}))/([a-z]+)", lambda price, per: f"{read(price)} per {per}"),
    _rule(rf"({NUMBER})({'|'.join(UNITS)})", lambda amount, symbol: f"{cardinal(amount)} {unit(symbol, amount)}"),
    _rule(r"(\d\d?)/(\d\d?)", _fraction),
    _rule(r"(\d*)([½⅓⅔¼¾])", lambda whole, part: f"{whole and whole + ' and'} {read(_FRACTION_GLYPHS[part])}"),
    _rule(r"([$€£]?\d[\d,.:]*(?:%|°[CF]?|[ap]m|st|nd|rd|th|s)?)[-–]([$€£]?\d[^-–=]*)",
          lambda low, high: f"{read(low)} to {read(high)}"),
]  # fmt: skip
_NUMBER_OR_SYMBOL = re.compile(rf"{NUMBER}|\*\*|(?<=\d)-(?=\d+=)|[{re.escape(''.join(_SYMBOLS))}]")


def _read_part(match: re.Match[str]) -> str:
    part = match[0].replace("-", "−")
    return f" {_SYMBOLS[part] if part in _SYMBOLS else cardinal(part)} "


def read(core: str) -> str:
    """The token with its numbers and symbols in words."""
    for pattern, reading in _RULES:
        if match := pattern.fullmatch(core):
            core = reading(*match.groups())
            break
    pieces = _NUMBER_OR_SYMBOL.sub(_read_part, core).split()
    # A hyphen left at the edge of "10-year" or "COVID-19" could be taken for a minus.
    return " ".join(filter(None, (piece.strip("-") for piece in pieces)))
