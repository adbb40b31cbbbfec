import pytest
from django.core.exceptions import ImproperlyConfigured

from config import env


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {})

    def read_key(content, encoding="utf-8"):
        (tmp_path / "settings").write_text(content, encoding=encoding)
        env.read_file(str(tmp_path / "settings"))
        return env.text("KEY")

    return read_key


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ('KEY="ab#cd"', "ab#cd"),
        ("KEY='ab#cd'", "ab#cd"),
        ('KEY="ab" # mine', "ab"),
        ("KEY=ab # mine", "ab"),
        ("KEY = ab", "ab"),
        ("\ufeffexport KEY=a${b}\r\n", "a${b}"),
    ],
)
def test_value_is_read_as_it_was_meant(read, line, value):
    assert read(line) == value


def test_line_that_cannot_be_read_is_named_but_not_printed(read, caplog):
    assert read("KEY: hush-hush") == ""
    assert "line 1" in caplog.text and "hush-hush" not in caplog.text


def test_file_in_another_encoding_is_refused(read):
    with pytest.raises(ImproperlyConfigured, match="UTF-8"):
        read("KEY=ab", "utf-16")


def test_key_pasted_over_two_lines_is_refused(read):
    with pytest.raises(ImproperlyConfigured, match="KEY has a line break"):
        read('KEY="ab\ncd"')
