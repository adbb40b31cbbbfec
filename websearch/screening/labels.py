"""Finds numbers and dates by a label such as "passport". docs/privacy.md lists the languages.

The patterns run on normalized text, so they are written without accents.
"""

import re
from collections.abc import Iterator

from websearch.screening.lookalikes import PUBLIC_FORM, YEAR
from websearch.screening.text import Detection

# For each kind: the fewest digits that such a number has, and its labels.
_LABELS = {
    "national_id": (
        6,
        r"ssn|ss(?=#)|social (?:security|insurance)|national (?:insurance"
        r"|id(?:entity)?|identification|register)"
        r"|nino|ni(?= n)|(?-i:SIN|NI|NAS|CF|RUN)|sin(?= ?[:#]| n[ou])|i?tin|ein|tax(?:payer)?(?: file| id)?"
        r"(?= ?(?:n[ou]|#|:))|tax(?:payer)? (?:id|identification|code)|tfn|utr|nhs|medicare|passport"
        r"|(?:id|identity) card|id(?= n[ou])|personal (?:id|identity|code)|resident (?:id|registration)"
        r"|driv(?:er'?s?|ing) licen[cs]e|fiscal code|steuer-?(?:id|identifikations|(?=n))|idnr|ahv|avs|svnr"
        r"|(?:sozial|renten)versicherungs|sv(?=-?n)|(?:personal)?ausweis|reisepass|pass(?=-?n)"
        r"|secu(?:rite sociale)?|assurance sociale|nir|insee|passeport"
        r"|carte d'identite|numero (?:fiscal|national)"
        r"|codice fiscale|carta d'identita|passaporto|tessera sanitaria|dni|nie|nif|nss|seguridad social"
        r"|pasaporte|cedula|curp|rut|cui[lt]|cpf|bsn|burgerservice|pesel|person(?=n)|fodsels|cpr|hetu"
        r"|henkilotunnus|aadhaa?r|nric|hkid|pps|ppsn|cnp|oib|egn|amka|tckn|(?:t\.?c\.? )?kimlik|my number"
        r"(?= card)|rrn|ird|cnic|rijksregister|snils|身份证号?码?",
    ),
    "card": (
        12,
        r"card|visa|mastercard|amex|cc|(?:kredit)?karten?|carte(?: bancaire| de credit| bleue)?"
        r"|carta(?: di credito)?|tarjeta(?: de (?:credito|debito))?",
    ),
    "bank": (
        6,
        r"iban|(?:bank|checking|savings) (?:account|acct)|routing|aba|sort[ -]?code|bsb|transit(?= n)|blz"
        r"|bankleitzahl|(?:bank|giro)konto|bankverbindung|rib|compte bancaire|conto (?:corrente|bancario)"
        r"|cuenta (?:bancaria|corriente)|clabe|cbu|ccc",
    ),
    "phone": (
        7,
        r"(?:tele|cell ?)?phone|tel|ph|mob(?:ile?)?|cell|fax|whatsapp|landline|sms|(?:call|text|ring|reach)"
        r"(?: (?:me|him|her|us|them|back))?(?: (?:on|at))?|my number|telefon[eo]?|handy|ruf(?=n)|festnetz"
        r"|portable|appele[rz]|cellulare|chiamare?|movil|celular|llamar?(?: al?)?|tlf|tfno|电话|電話|手机",
    ),
    "reference": (
        2,
        r"order(?: status)?|invoice|account|acct?|a/c|customer|client"
        r"|patient|policy|matter|mrn|medical record|(?-i:PO)"
        r"|(?:case|claim|contract|member(?:ship)?|booking|file|subscriber"
        r"|insurance|employee)(?= ?(?:n[ou]|#|id))"
        r"|bestell(?:ung)?|auftrags?|rechnungs?|konto|kunden?(?:konto)?|kd|patient(?:en|in)|policen?"
        r"|versicherungs(?:schein|police)?|versicherten|vertrags|akten?|aktenzeichen|az(?=[.:])|mandats?"
        r"|mitglieds|mandanten|fall(?=-?n)|commande|facture|compte"
        r"|patiente|police(?: d'assurance)?|dossier|contrat"
        r"|affaire|ordine|fattura|conto|cliente|paziente|polizz(?:a|en?)|pratica|fascicolo|cartella clinica"
        r"|pedido|orden|factura|cuenta|paciente|poliza|expediente|asunto|historia clinica"
        r"|encomenda|fatura|conta|apolice|processo|prontuario|nota fiscal"
        r"|bestelling|factuur|rekening|klant(?:en)?|polis|zaak(?=n)"
        r"|zamowieni[ae]|faktur[ay]|rachunku|konta|klienta|pacjenta|polisy|sprawy"
        r"|ordre|kund|forsakrings|arende"
        r"|(?:注文|請求書?|口座|顧客|お客様|患者|証券|会員)番号|(?:订单|发票|账户?|帐户?|客户|病历|保单)[编号]号?码?",
    ),
}
# "Ein" is a German article, and these others are common words too, unless in capitals.
_ONLY_IN_CAPITALS = ("ein", "nie", "tin")
_NUMBER_WORD = (
    r"(?:numbers?|nummer|numero?|num|nbr|nro?|no|n ?[°o]|n|id|identifiant|ref(?:erence|erenz|erencia)?"
    r"|code|codice|codigo|ending(?: in)?|(?:mit der|con(?: el| il)?) (?:nummer|numero)|#)"
)
_IS = r"(?:is|was|ist|lautet|war|est|es|era|e|是|为|は)"
_SIGNS = r"[ .:=#\"'(\[,-]{0,4}+"
_OWNER = rf"(?: (?:for|of|on|von|fur|de|du|di|del)(?: [a-z'.]{{1,20}}){{1,4}}?(?= {_IS}\b| ?:))?"
_LABEL = re.compile(
    rf"(?<![a-z])(?P<before>{_NUMBER_WORD}\.? (?:(?:de la|d[aeiou]|del)\b ?|(?:d|dell)')?)?(?:"
    + "|".join(f"(?P<{kind}>{labels})" for kind, (_, labels) in _LABELS.items())
    + rf")(?P<after>(?:[ ._-]{{0,2}}{_NUMBER_WORD}){{1,2}})?(?:(?![a-z])|(?<=[号码]))",
    re.I,
)
_VALUE = re.compile(
    rf"{_OWNER}{_SIGNS}(?:{_IS}(?![a-z]){_SIGNS})?(?P<value>[+(]?(?:(?-i:[A-Z]{{1,4}}) )?"
    r"(?=[a-z/._-]{0,16}\d)[a-z\d]{1,40}+"
    r"(?:[./_-][a-z\d]{1,40}+|(?:\) ?| \(| ?[/-] ?| )\d{1,20}+(?![a-z]{2}|:\d)| (?-i:[A-Z]{1,2})\b){0,10})",
    re.I | re.A,
)
_PREFIXED = re.compile(r"\b(?:INV|ORD|CUST|ACCT|POL|MRN)[-/]?\d{4}(?:[-/]?[A-Z\d]){1,20}\b")
_NOT_A_REFERENCE = re.compile(
    rf"(?:[A-Z]{{1,4}} ?)?{YEAR}(?:s|[/-]\d\d| [A-Z]{{1,2}}| \d\d?)?|\d{{1,3}}(?:\.\d{{1,2}})+|\d{{1,3}}000"
    r"|\d{3,4}-?(?:[a-z]{1,9}|[A-Z]{1,4})|(?i:iso|iec|rfc|nist|sp|kb|en|din)[ -]?[\d-]+[A-Z]?"
)

_BIRTH_LABEL = (
    r"d\.?o\.?b\.?|date[ _-]of[ _-]birth|birth[ _-]?(?:date|day)|b-?day"
    r"|geburts(?:datum|tag)|geb\.?(?:-datum)?"
    r"|date de naissance|ddn|data di nascita|fecha (?:de )?nac(?:imiento|\.)|f\. ?nac\.?|cumpleanos"
    r"|data de nascimento|geboortedatum|data urodzenia|fodselsdato|fodelsedatum|dogum tarihi"
    r"|дата рождения|生年月日|誕生日|出生日期|生日"
    r"|(?P<born>born|geboren|ne(?:e|\(e\))? le|nat[oa](?:/a)?|nas?cid[oa]|urodzon[ay]|naci[o]?)"
)
_MONTH = (
    r"(?:jan|feb|fev|ma[ryeig]|a[pvb]r|ju[nli]|aug|aou|ago|se[pt]|o[cktu]t|nov|de[cz]|dic|gen|giu|lug|ene"
    r"|maa|mei|sty|lut|kwi|maj|cze|lip|sie|wrz|paz|lis|gru)[a-z]{0,9}\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th|er|o|°)?"
_DATE = (
    rf"(?<![\da-z])(?P<date>\d{{1,4}}(?:[./-] ?| )\d\d?(?:[./-] ?| )\d{{1,4}}|\d{{8}}|\d{{6}}"
    rf"|{_DAY}[ ./-]{{0,2}}(?:of |de )?{_MONTH}[ ,/-]{{0,2}}(?:del? |')?\d{{2,4}}"
    rf"|{_MONTH}[ /-]?(?:the )?{_DAY}[ ,/-]{{1,2}}'?\d{{2,4}}|\d{{4}}[ /-]{_MONTH}[ /-]{_DAY}"
    r"|\d{2,4} ?年 ?\d\d? ?月 ?\d\d? ?[日号]?)(?!\d)"
)
_BIRTH_DATES = (
    re.compile(rf"(?<![a-z])(?:{_BIRTH_LABEL})(?![a-z])[^\d?;]{{0,32}}?{_DATE}", re.I),
    re.compile(rf"{_DATE} (?:\(|is (?:my|his|her|the) )?(?:{_BIRTH_LABEL})(?![a-z])", re.I),
)
# "Born on" with an earlier year, or "who was born on", is a question about history.
_WHO = re.compile(r"\b(?:who|wer|qui|chi|quien) (?:\w+ ){0,2}$", re.I)
_OLDEST_BIRTH_YEAR = 1920

ANY_LABEL = re.compile(rf"{_LABEL.pattern}|\b(?:{_BIRTH_LABEL})(?![a-z])", re.I)


def find(text: str) -> Iterator[Detection]:
    yield from _birth_dates(text)
    for label in _LABEL.finditer(text):
        kind = next(kind for kind in _LABELS if label[kind])
        value = _VALUE.match(text, label.end())
        if value and _is_private_value(value["value"], kind, label):
            start = value.start("value")
            # _SIGNS consumes a phone number's opening bracket, so add it back.
            if text[start - 1] == "(" and ")" in value["value"]:
                start -= 1
            yield Detection(start, value.end(), kind)
    yield from (Detection(*match.span(), "reference") for match in _PREFIXED.finditer(text))


def _is_private_value(value: str, kind: str, label: re.Match[str]) -> bool:
    digits = sum(map(str.isdigit, value))
    has_number_word = label["before"] or label["after"] or "#" in label.string[label.end() : label.end() + 2]
    if has_number_word:
        is_code = kind in ("reference", "national_id") and len(value) >= 6 and " " not in value
        return (digits >= _LABELS[kind][0] or is_code) and not value.startswith("0x")
    if label[kind].lower() in _ONLY_IN_CAPITALS and not label[kind].isupper():
        return False
    if label.string.endswith(("executive ", "Executive "), 0, label.start()):
        return False
    if PUBLIC_FORM.fullmatch(value) or _NOT_A_REFERENCE.fullmatch(value):
        return False
    return digits >= max(_LABELS[kind][0], 3) and len(value) >= 4


def _birth_dates(text: str) -> Iterator[Detection]:
    for pattern in _BIRTH_DATES:
        for match in pattern.finditer(text):
            year = re.search(rf"\b{YEAR}\b", match["date"])
            before = text[max(0, match.start() - 30) : match.start()]
            is_history = (year and int(year[0]) < _OLDEST_BIRTH_YEAR) or _WHO.search(before)
            if not (match["born"] and is_history) and not match[0].startswith("NATO"):
                yield Detection(*match.span("date"), "birth_date")
