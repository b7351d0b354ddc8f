"""What the words in headers and dates mean, in the languages that exports commonly come in."""

import re
import unicodedata
from functools import lru_cache


def folded(text: str) -> str:
    """In lower case and without accents."""
    if text.isascii():
        return text.lower()
    bare = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return unicodedata.normalize("NFC", bare).lower()


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """'OrderDate (UTC)' and 'order_date' both give 'order date'."""
    bare = re.sub(r"(?<=.)[(\[].*", "", name)
    return " ".join(re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare))))


class Names:
    """A family of column names."""

    def __init__(self, pattern: str) -> None:
        self.pattern = rf"\b(?:{pattern})\b"

    def equal(self, name: str) -> bool:
        return bool(re.fullmatch(self.pattern, plain_name(name)))

    def within(self, name: str) -> bool:
        return bool(re.search(self.pattern, plain_name(name)))


_PARTS = {
    "year": "years?|yr|yyyy|yy|jahr|annee|ano|anno|jaar|rok|ar|vuosi|(?:fiscal|financial|water|iso) year|fy|年|год",
    "quarter": "quarter|qtr|quartal|trimestre|kwartaal",
    "month": "month|mnth|mon|mo|mm|monat|mois|mes|mese|maand|月|месяц",
    "week": "week|wk|weeknum|week ?of ?year|woche|kw|kalenderwoche|semaine|semana|settimana|vecka|uke|uge|viikko"
    "|tydzien|tyden",
    "yearday": "doy|day ?of ?year|yday",
    "day": "day|date|dy|dd|day ?of ?month|tag|jour|dia|giorno|dag|日",
    "hour": "hour|hr|hh|he|hour (?:ending|beginning|of day)|stunde|heure|hora|ora|uur|time|uhrzeit|zeit|hhmm|时|時",
    "minute": "minute|mi|mm|mn|minuto",
    "second": "second|sec|ss",
    "slot": "period|periode|periodo|(?:settlement|trading) period|interval|slot",
}
PARTS = {part: Names(pattern) for part, pattern in _PARTS.items()}
PARTS |= {
    part: Names(f"(?:(?:fiscal|calendar|iso|n|no|num) )?(?:{_PARTS[part]})(?: ?(?:no|nr|num|number|nummer))?")
    for part in ("quarter", "month", "week")
}
HOURS = Names(f"(?:{_PARTS['hour']})[sn]?")
_DATE = (
    "ds|dt|dates?|date ?time|time ?stamp|time|ts|epoch|unix|datum|zeit|zeitstempel|zeitraum|fecha|data|time period"
    "|yyyy ?mm(?: ?dd)?|year ?month|dteday|дата|время|日付|日期|时间|日時|날짜"
)
DATE = Names(_DATE)
TIME = Names("|".join([_DATE, *(_PARTS[part] for part in ("year", "quarter", "month", "week", "day", "slot"))]))
STEP = Names(r"t|(?:time ?)?steps?|time (?:idx|index)|(?:day|week|month|period) (?:number|no|num|index)")
CALENDAR = Names(
    f"(?:{'|'.join(_PARTS.values())}|week ?day|day ?of ?week|dow|wday|wochentag|season|decimal (?:date|year))"
    "(?: name| number| num| no)?"
)
SIDE_DATE = Names("end|bis|fin|to|until|updated?|modified|realtime|released?|published|ship|shipped|due|cutoff|birth")
ROW_NUMBER = Names(r"|index|idx|instant|id|no|nr|row|row ?(?:id|names?|number|num)|record|obs|level 0|s no|x")
UNNAMED = Names(r"column \d+|unnamed \d+|index level \d+")
SERIES_ID = Names("unique id|item id|series|series (?:id|name)|ts id|ticker|symbol")
KEY = Names(
    "(?:id|code|key|nbr|sku|ean|upc|zip|postcode|fips)$|^id [a-z]+$"
    "|^(?:store|shop|item|product|article|dept|department|branch|site|station|sensor|meter|region|zone|filiale"
    "|magasin|invoice|order|receipt|ticket|transaction|customer)(?: no| nr| num| number)?$"
)
PLACE = Names("lat|latitude|lon|long|lng|longitude")
REMARK = Names("flags?|obs status|conf status|footnotes?|notes?|comments?|remarks?")
SIDE_SHEET = Names("structure|contents|meta ?data.*|notes|read ?me|legend|flags")
_DISCOUNT = "discount|rabatt?|nachlass|remise|descuento|desconto|sconto|korting"
SWITCH = Names(f"holiday|working ?day|weekend|promo|promotion|open|is|aktion|markdown|{_DISCOUNT}")
PRICE = Names(f"[a-z]*(?:price|preis|pris)|prix|precio|prezzo|preco|prijs|cena|hinta|msrp|{_DISCOUNT}")
ORDER_NUMBER = Names(
    "(?:order|invoice|receipt|transaction|ticket|bill|auftrags?|bestell|beleg|rechnungs?|bon)"
    " ?(?:id|no|nr|num|number|nummer)"
    "|(?:id|no|n|num|numero) (?:de )?(?:commande|facture|pedido|factura)|invoice|receipt"
)
_SALES = "sales|demand|umsatz|absatz|ventes|ventas|vendas|vendite|omzet|sprzedaz|forsaljning|salg|myynti|trzby"
_QUANTITY = "quantity|qty|units|menge|stuck|quantite|cantidad|quantidade|quantita|aantal|unidades|ilosc|antall?"
_AMOUNT = "amount|revenue|betrag|montant|importe"
# In order: the first family that matches exactly one column of a long table gives its target.
VALUES = (
    Names("y"),
    Names("target|value|obs value|values|valeur|wert|valor|observation"),
    Names(f"(?:weekly |daily |monthly |unit )?(?:{_SALES})"),
    Names(f"{_QUANTITY}|units sold|count|cnt"),
    Names(f"{_AMOUNT}|total|close"),
)
_SOLD = f"{_SALES}|{_QUANTITY}|{_AMOUNT}|sold|orders|turnover|quantityordered"
SOLD = Names(_SOLD)
ADDITIVE = Names(f"{_SOLD}|count|cnt|total|visits|visitors|views|volume|rows|cases|calls|anzahl|kwh|mwh")
TOTAL = Names(
    "(?:grand )?totals?|subtotal|totale|totaal|totaux|sum|summe|somme|gesamt"
    "|suma|summa|celkem|ogolem|yhteensa|totalt|i alt|toplam|osszesen|всего"
    "|gesamtergebnis|insgesamt|average|avg|mean|annual|m13|q05|итого|合計|合计|总计"
)
WHOLE = Names("all|alle|tous|toutes|todos|todas|overall|combined|ensemble|razem|gesamt[a-z]+")

_MONTHS = (
    "january januar janner janvier enero gennaio janeiro januari январь января",
    "february februar fevrier febrero febbraio fevereiro februari февраль февраля",
    "march marz maerz mrz mars marzo marco maart mrt март марта",
    "april avril abril aprile апрель апреля",
    "may mai mayo maggio maio mei maj маи мая",
    "june juni juin junio giugno junho июнь июня",
    "july juli juillet julio luglio julho июль июля",
    "august aout agosto augustus augusti август августа",
    "september septembre septiembre settembre setembro сентябрь сентября",
    "october oktober octobre octubre ottobre outubro октябрь октября",
    "november novembre noviembre novembro ноябрь ноября",
    "december dezember decembre diciembre dicembre dezembro декабрь декабря",
)
_WEEKDAYS = (
    "monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag freitag samstag "
    "sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miercoles jueves viernes sabado domingo"
)
WEEKDAY_WORDS = {name[:length] for name in _WEEKDAYS.split() for length in (2, 3, 4, 5, len(name))}


@lru_cache(maxsize=4096)
def month_number(word: str) -> int | None:
    """From a month's name, or any start of it that fits no other month."""
    stem = folded(word).strip(". ")
    fits = [number for number, names in enumerate(_MONTHS, 1) if len(stem) > 2 and f" {stem}" in f" {names}"]
    return fits[0] if len(fits) == 1 else None
