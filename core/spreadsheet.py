import csv
from collections.abc import Iterable, Sequence

from django.http import HttpResponse


def csv_download(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = f'attachment; filename="{name}.csv"'
    response.write("\ufeff")  # Without it, Excel does not read the file as UTF-8.
    writer = csv.writer(response)
    writer.writerow(header)
    writer.writerows([_escape_formula(str(cell)) for cell in row] for row in rows)
    return response


def _escape_formula(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
