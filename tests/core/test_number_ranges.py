import pytest

from core.text import number_ranges


@pytest.mark.parametrize(
    ("numbers", "written"),
    [
        ([], ""),
        ([4], "4"),
        ([3, 2, 2], "2 and 3"),
        ([2, 3, 4], "2 to 4"),
        ([9, 1, 3, 5, 6, 7, 8], "1, 3 and 5 to 9"),
    ],
)
def test_numbers_are_sorted_and_runs_are_shortened(numbers, written):
    assert number_ranges(numbers) == written
