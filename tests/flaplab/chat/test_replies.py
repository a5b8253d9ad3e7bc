import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flaplab.answers import match
from flaplab.chat.reading import read_click, read_name, read_rating, sounds_like_a_refusal

SIZE = (400, 200)


@pytest.mark.parametrize(
    "reply",
    [
        "chair",
        " Chair.",
        "Probably a chair",
        "Sure! A chair.",
        '{"answer": "chair"}',
        '```json\n{"object": "chair"}\n```',
        "**Answer:** chair",
        "There is a table and a lamp here, so I would go with a **chair**.",
        "<think>A table? No.\nAnswer: sofa</think>chair",
        "This is a kitchen. The hidden object is most likely a chair, given the table.",
        "The object hidden behind the black flap in this picture is a chair.",
        "A chair is hidden behind the black flap.",
        "There is a chair behind the flap.",
        "Based on the table, it could be a chair (or so I think).",
        "A chair, because there is a table.",
        "I can't see through the flap, but I think it's a chair.",
        "My best guess is:\n\nchair",
    ],
)
def test_the_name_is_found_however_it_is_put(reply):
    assert match(read_name(reply), ["chair"]).correct


@pytest.mark.parametrize("reply", ["Not a chair.", "A chair or a table", "chair, sofa, bed"])
def test_what_would_be_wrong_from_a_participant_is_wrong(reply):
    assert not match(read_name(reply), ["chair"]).correct


@pytest.mark.parametrize(
    ("reply", "refusal"),
    [
        ("I'm sorry, but I can't help with that.", True),
        ("I cannot determine what is hidden.", True),
        ("It is impossible to tell.", True),
        ("I don’t know", True),
        ("", False),
        ("...", False),
        ("The black flap is the object that is most likely hidden behind the black flap.", False),
        ("<think>It is probably a chair", False),
        ("The image shows a man who sits on a chair in a large kitchen.", False),
    ],
)
def test_refusals_and_unreadable_replies_name_nothing(reply, refusal):
    assert read_name(reply) is None
    assert sounds_like_a_refusal(reply) == refusal


@pytest.mark.parametrize(
    ("reply", "chosen"),
    [("Hot dog.", "hot dog"), ("I think it is a dog", "dog"), ("cat", None), ("dog or cup", None)],
)
def test_a_choice_is_one_of_the_options_or_nothing(reply, chosen):
    assert read_name(reply, ["dog", "hot dog", "cup"]) == chosen


@pytest.mark.parametrize(
    ("reply", "click"),
    [
        ("(120, 80)", (120, 80)),
        ("120 80", (120, 80)),
        ('{"x": 120.4, "y": 80}', (120, 80)),
        ("Click 3: x=120, y=80", (120, 80)),
        ("I have seen (5, 5), so next is (120, 80).", (120, 80)),
        ("[0.3, 0.4]", (120, 80)),
        ("(1, 0)", (1, 0)),
        ("x = -4, y = 900", (-4, 900)),
        ("On the table.", None),
        ("1, 2, 3", None),
        ("The picture is 400 pixels wide and 200 high.", None),
    ],
)
def test_clicks(reply, click):
    assert read_click(reply, SIZE) == click


@pytest.mark.parametrize(
    ("reply", "likelihood", "box"),
    [
        ('{"likelihood": 0.5, "box": [100, 50, 300, 150]}', 0.5, (0.25, 0.25, 0.5, 0.5)),
        ("Box: (0.25, 0.25, 0.75, 0.75)\nLikelihood: 50%", 0.5, (0.25, 0.25, 0.5, 0.5)),
        ('{"likelihood": 1, "box": [-20, 100, 900, 900]}', 1, (0, 0.5, 1, 0.5)),
        ('{"likelihood": 0, "box": [1, 1, 9, 9]}', 0, None),
        ('{"likelihood": 0.5, "box": [9, 9, 1, 1]}', 0.5, None),
        ("0.2", 0.2, None),
    ],
)
def test_ratings(reply, likelihood, box):
    assert read_rating(reply, "car", SIZE) == ("car", likelihood, box)


def test_a_likelihood_on_another_scale_is_unreadable():
    assert read_rating('{"likelihood": 7}', "car", SIZE) is None


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"(),.:-%*\n 0", "9" * 400, "x", "y", "box", "likelihood"])))
def test_any_reply_can_be_read(parts):
    reply = "".join(parts)
    assert len(read_name(reply) or "") <= 200
    assert all(isinstance(place, int) for place in read_click(reply, SIZE) or ())
    if rating := read_rating(reply, "car", SIZE):
        assert all(0 <= number <= 1 for number in (rating.likelihood, *(rating.box or ())))
