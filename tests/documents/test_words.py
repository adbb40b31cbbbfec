import pytest
from hypothesis import given
from hypothesis import strategies as st

from documents.index import DocumentIndex
from documents.passages import MAX_PASSAGE_LENGTH, split_passages
from documents.sentences import split_sentences
from documents.words import stems_of


def test_forms_of_a_word_are_one_word():
    forms = ["ship ships shipped shipping", "Rechnung Rechnungen", "livré livrer livrez", "address addresses"]
    forms += ["order orders ordered ordering", "note notes noted", "policy policies", "fee fees", "box boxes"]

    assert [each for each in forms if len(set(stems_of(each))) > 1] == []
    assert stems_of("notes") != stems_of("not")


def test_splitting_loses_nothing_and_keeps_to_the_size():
    text = "# Tea\n" + "It is brewed hot. " * 200 + "\n" + "茶" * 2000

    assert "".join("".join(split_passages(text)).split()) == "".join(text.split())
    assert max(map(len, split_passages(text))) <= MAX_PASSAGE_LENGTH


@given(st.lists(st.sampled_from(["Tea. ", "word ", "x" * 400, " ", "\n", "# ", "茶。", "Dr. "])).map("".join))
def test_any_text_is_split_without_loss(text):
    passages, sentences = (
        list(split_passages(text)),
        [text[a:b] for a, b in split_sentences(text, max_length=50)],
    )

    for parts, limit in ((passages, MAX_PASSAGE_LENGTH), (sentences, 50)):
        assert "".join("".join(parts).split()) == "".join(text.split())
        assert all(part == part.strip() and 0 < len(part) <= limit for part in parts)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("Kündigung", "Kün\xaddi\xadgung"),
        ("الرسوم", "الرُّسُوم"),
        ("الرسوم", "الرســوم"),
        ("اشتراك", "والاشتراك"),
        ("اشتراك", "الاشتراك"),
        ("للاشتراك", "باشتراك"),
        ("التزام", "الالتزام"),
        ("שלום", "שָׁלוֹם"),
        ("カタカナ", "ｶﾀｶﾅ"),
        ("ガイド", "ｶﾞｲﾄﾞ"),
        ("ﾊﾟﾝ", "パン"),
        ("WHO vaccine guidance", "WHO advice"),
        ("IT spending plans", "The IT budget"),
    ],
)
def test_a_word_is_found_however_it_is_written(words, text):
    assert DocumentIndex([text], has_pages=False).matches(words)


@pytest.mark.parametrize(
    ("words", "text"),
    [("IT spending", "Pay it now"), ("tea AND milk", "AS IS AND FINAL"), ("IS IT OPEN", "IT IS")],
)
def test_other_stop_words_are_not_names(words, text):
    assert not DocumentIndex([text], has_pages=False).matches(words)
