import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from flaplab.answers import RULES, categorise, category_names, match, normalise, shipped_names

LISTS = {category: category_names(category) for category in shipped_names()}
categories = st.sampled_from(sorted(LISTS))
names = st.sampled_from(sorted({name for names in LISTS.values() for name in names}))


@pytest.mark.parametrize(
    ("rule", "name", "answers"),
    [
        ("exact", "dog", ["DOG", " the dog. ", "a dog?", "dog 🐶", "\uff44og", "do\u200bg"]),
        ("exact", "hot dog", ["hot-dog", "Hot_Dog!", "a  hot\xa0dog"]),
        ("exact", "scissors", ["a pair of scissors"]),
        ("exact", "Café table", ["cafe table"]),
        ("exact", "chef's knife", ["chef’s knife", "chefs knife"]),
        ("exact", "собака", ["Собака!"]),
        ("exact", "A/C", ["a / c"]),
        ("spacing", "tv", ["T.V."]),
        ("spacing", "teddy bear", ["teddybear"]),
        ("spacing", "toothbrush", ["tooth brush"]),
        ("plural", "knife", ["knives"]),
        ("plural", "computer mouse", ["computer mice"]),
        ("plural", "policewomen", ["policewoman"]),
        ("plural", "skis", ["ski"]),
        ("plural", "bus", ["buses", "busses"]),
        ("plural", "strawberry", ["strawberries"]),
        ("plural", "glass of wine", ["glasses of wine"]),
        ("plural", "cell phone", ["cellphones"]),
        ("typo", "refrigerator", ["refridgerator", "refrigirater", "refrigeratorr"]),
        ("typo", "fire hydrant", ["fire hydrent", "firehidrant", "fier hydrnt"]),
        ("typo", "suitcase", ["suit csae", "suitcses", "suitcasesui"]),
    ],
)
def test_right_answers(rule, name, answers):
    for answer in answers:
        found = match(answer, ["kettle", name])
        assert (found.correct, found.name, found.rule) == (True, name, rule), answer


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("bench", ["beach", "bunch", "beacch"]),
        ("dog", ["hot dog", "hotdog", "dig", "not a dog", "dog cat", "do", "d"]),
        ("hot dog", ["dog", "hot dig", "hot"]),
        ("car", ["cares", "cart", "scar"]),
        ("new", ["news"]),
        ("cafe", ["caves"]),
        ("cupcake", ["crabcake"]),
        ("laptop", ["laptopbag"]),
        ("aeroplane", ["monoplane"]),
        ("elephant", ["elephnt ox", "elephant x"]),
        ("mouse", ["hosue", "moose"]),
        ("boeing 747", ["boeing 737"]),
        ("tasche", ["tasse", "tische"]),
        ("кошка", ["мошка"]),
        ("कील", ["काल"]),
        ("かき", ["かぎ"]),
        ("🐶", ["🐱"]),
    ],
)
def test_wrong_answers(name, answers):
    assert [answer for answer in answers if match(answer, [name]).correct] == []


@pytest.mark.parametrize(
    "answer", ["cup, cake", "cup/cake", "cup or cake", "cup\ncake", "cup? cake?"]
)
def test_several_guesses_are_no_match(answer):
    found = match(answer, ["cupcake", "cup", "cake"])
    assert (found.correct, found.rule, found.doubtful) == (False, "several", True)


@pytest.mark.parametrize("answer", ["", "  ", "???", "-"])
def test_an_empty_answer_matches_not_even_an_empty_name(answer):
    found = match(answer, ["", "?", "dog"])
    assert (found.correct, found.rule) == (False, "empty")


@pytest.mark.parametrize(
    ("answer", "name", "correct", "doubtful"),
    [
        ("umbrela", "umbrella", True, False),
        ("bech", "bench", True, True),
        ("glasses", "glass", True, True),
        ("A-frame", "frame", True, True),
        ("brown dog", "dog", False, True),
        ("beach", "bench", False, False),
        ("pizza", "bench", False, False),
    ],
)
def test_doubt(answer, name, correct, doubtful):
    found = match(answer, [name])
    assert (found.correct, found.doubtful) == (correct, doubtful)


def test_the_best_name_is_reported():
    assert match("glasses", ["glass", "glasses"]).name == "glasses"
    assert match("skateboardder", ["skateboard", "skateboarder"]).name == "skateboarder"


@given(st.text(max_size=30) | st.text("aA-., /theof", max_size=12))
@example("the a-frame")
def test_a_key_is_its_own_key(text):
    assert normalise(normalise(text)) == normalise(text)


@given(st.text(max_size=30), categories)
def test_any_text_scores_like_its_key(text, category):
    found = match(text, LISTS[category])
    assert found == match(normalise(text), LISTS[category])
    assert found.rule in RULES
    assert found.correct == (found.name in LISTS[category])


@given(names, st.sampled_from(["", "a ", "The "]), st.sampled_from(["", ".", "!", " "]))
def test_decoration_changes_nothing(name, article, end):
    assert match(article + name.upper() + end, [name]).rule == "exact"


@given(names, names)
def test_one_real_name_is_never_a_typo_of_another(answer, name):
    assert match(answer, [name]).rule != "typo"


@given(names, st.integers(0, 30), categories)
def test_more_names_never_turn_a_right_answer_wrong(name, at, category):
    at %= len(name)
    answer = name[:at] + name[at + 1 :]
    assert match(answer, [*LISTS[category], name]).correct >= match(answer, [name]).correct


def test_category_names():
    assert len(LISTS) == 80
    assert category_names("zorb") == ("zorb",)
    assert category_names("Cell_Phone")[:2] == ("Cell_Phone", "phone")
    assert category_names("sofa")[:3] == ("sofa", "couch", "settee")
    assert category_names("oranges") != ("oranges",)


def test_no_list_holds_another_category():
    for category, accepted in LISTS.items():
        assert [other for other in LISTS if match(other, accepted).correct] == [category]


@pytest.mark.parametrize(
    ("answer", "category"),
    [
        ("a Lorry", "truck"),
        ("hotdogs", "hot dog"),
        ("labtop", "laptop"),
        ("bike", None),
        ("", None),
    ],
)
def test_categorise(answer, category):
    assert categorise(answer, LISTS) == category


def test_a_category_keeps_its_own_name():
    assert categorise("cups", {"glass": ["glass", "cups"], "cup": ["cup"]}) == "cup"


def test_a_stray_space_leaves_room_for_one_more_slip_only():
    assert match("key boart", ["keyboard"]).correct
    assert not match("sum a1", ["human"]).correct
