"""Words that say nothing about a text's subject, in lower case and without accents."""

_LISTS = {
    "en": """
        a about after all also am an and any are as at be because been before being both but by can cannot
        could d did didn do does doesn don each for from had has have he her here him his how i if in into is
        isn it its just ll m me more most much my no not of on or other our please re s she should so some
        such t than that the their them then there these they this those to too us ve very was we were what
        when where which while who whom whose why will with would you your""",
    "de": """
        aber auch auf aus bei bis bitte das dass dem den der des die du ein eine einem einen einer es fur gibt
        habe haben hat ich ihr ihre im in ist kann konnen mein meine meinen mich mir mit nach nicht oder sich
        sie sind um und uns vom von wann warum welche wenn wer werden wie wir wird wo wurde zu zum zur""",
    "fr": """
        a au aux avec c ce ces cette dans de des du elle en est et ete etre il j je l la le les ma mes mon n
        ne nous ou par pas peut peux pour pourquoi puis qu quand que quel quelle quelles quels qui quoi sa se
        ses sont sur un une vos votre vous""",
    "es": "a al con de del el en es fue la las los mas para por que se son su tiene un una y",
    "it": "a alla che con dei del della di e gli ha il in la le lo nel non per sono un una",
    "nl": "aan dat de door een en heeft het in is met niet op te van voor werd zijn",
    "pl": "dla do jest na nie od oraz po przez roku sa sie w z ze",
    "pt": "a as com da das de do dos e em foi na nao o os para por que tem um uma",
    "sv": "af ar att av det en er ett for har ikke inte med och og pa som til till",
    "zh": "什么 怎么 如何 可以 请问 我们 你们 是否 为什 哪里 这个 那个 一个 没有",
}
STOP_WORDS_BY_LANGUAGE = {language: frozenset(words.split()) for language, words in _LISTS.items()}

# Not treated as stop words: each has a meaning in another language, or is a common abbreviation.
_MEANINGFUL = "ar att av com die door dos ha hat med met os pa po roku son till van w y z"
STOP_WORDS = frozenset().union(*STOP_WORDS_BY_LANGUAGE.values()).difference(_MEANINGFUL.split())

# These add to a passage's score, but are not enough for a match alone.
VAGUE_WORDS = """
    again ask back best come day even explain find first get give go going good got hello help hey hi know
    last let like long look made make many may might must need new next now off ok one only out over possible
    question really right same say see still take tell thank thing think time today try two up use want way
    well work year yes
    danke die frage gut hallo hat heute lange machen man mochte moglich noch viel
    aujourd bien bonjour combien comment faire faut hui merci plus temps tout veux voudrais
    今天 时候 时间 需要 多少 你好 谢谢 问题 知道 现在
"""
