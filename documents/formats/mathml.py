"""A MathML formula on one line."""

from lxml.html import HtmlElement

from documents.formats.notation import grouped


def formula(math: HtmlElement) -> str:
    """The author's TeX where the page carries it."""
    tex = math.xpath("string(.//annotation[@encoding='application/x-tex'])") or math.get("alttext", "")
    return f"${tex.strip()}$" if tex.strip() else _linear(math)


def _linear(element: HtmlElement) -> str:
    parts = [_linear(child) for child in element]
    match element.tag, parts:
        case "annotation" | "annotation-xml" | "mphantom", _:
            return ""
        case "mfrac", [top, bottom]:
            return f"({grouped(top)}/{grouped(bottom)})"
        case "msup" | "mover", [base, above]:
            return f"{base}^{grouped(above)}"
        case "msub" | "munder", [base, below]:
            return f"{base}_{grouped(below)}"
        case "msubsup" | "munderover", [base, below, above]:
            return f"{base}_{grouped(below)}^{grouped(above)}"
        case "mroot", [base, degree]:
            return f"{grouped(base)}^(1/{degree})"
        case "msqrt", _:
            return f"sqrt({''.join(parts).strip()})"
        case "mfenced", _:
            return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
        case "mtable", _:
            return f"[{'; '.join(parts)}]"
        case "mtr", _:
            return ", ".join(parts)
    return (element.text or "").strip() + "".join(parts)
