import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flaplab.errors import InputError
from flaplab.expectations.galleries import RatedScenes
from flaplab.expectations.ratings import COLUMNS, select_ratings, with_sides
from flaplab.expectations.ratings_file import read_ratings
from flaplab.tabular import csv_bytes
from tests.support.expectations import made_up_ratings

HEADER = "rater,image,category,likelihood,x,y,width,height\n"


def read(text):
    return read_ratings(text.encode(), "r.csv")


@given(st.integers(0, 1000), st.floats(0, 4))
def test_an_export_reads_back_unchanged(seed, noise):
    ratings = made_up_ratings(4, raters=2, noise=noise, seed=seed)
    content = csv_bytes(COLUMNS, ratings.itertuples(index=False))
    pd.testing.assert_frame_equal(read_ratings(content), ratings, check_dtype=False)


def test_a_spreadsheets_file_with_other_headings():
    table = read("My study\n\nSubject;Scene;Object;Rating;X;Y\n007;a.jpg;Car;0,5;0,25;NA\n")
    row = select_ratings(table).table.iloc[0]
    assert (row.assignment, row.stimulus, row.category) == ("007", "a.jpg", "car")
    assert (row.likelihood, row.x, pd.isna(row.y)) == (0.5, 0.25, True)
    assert table.loc[0, ["file_name", "observer"]].tolist() == ["a.jpg", "human"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no ratings"),
        (HEADER + "1,a,car,70\n", "line 2: likelihood is 70, but must be from 0 to 1"),
        (HEADER + "1,a,car,high\n", "line 2: likelihood is 'high'"),
        (HEADER + "1,a,car,1,320\n", "x is 320.*fractions"),
        (HEADER + ",a,car,1\n", "assignment is empty"),
        ("rater,category,likelihood\n1,car,1\n", "no column named stimulus"),
        ("rater,image,category,likelihood,aspect\n1,a,car,1,0\n", "aspect_ratio is 0"),
        ("rater,image,category,likelihood,observer\n1,a,car,1,\n", "human or simulated"),
        ("rater,image,category,likelihood,excluded\n1,a,car,1,2\n", "0 or 1"),
        ("rater,scene,image,category,likelihood\n1,s,a,car,1\n2,s,b,car,1\n", "own scene name"),
    ],
)
def test_bad_files_are_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_zero_counts_for_likelihood_and_stays_out_of_the_box():
    ratings = select_ratings(read(HEADER + "1,a,car,0.8,0.4,0.6,0.2,0.5\n2,a,car,0,-1,-1,0,0\n"))
    tables = json.loads(json.dumps(RatedScenes(ratings, []).layers("a")))
    (mean,) = tables["means"]
    assert (mean["likelihood"], mean["x"], mean["area"], mean["raters"]) == (0.4, 0.4, 0.1, 2)
    assert [row["x"] for row in tables["ratings"]] == [0.4, None]


def test_exclusions_blanks_and_repeats_are_counted():
    rows = "1,a,car,0.2,0\n1,a,CAR,0.4,0\n2,a,car,1,1.0\n3,a,car,,FALSE\n"
    ratings = select_ratings(read("rater,image,category,likelihood,excluded\n" + rows))
    assert ratings.table["likelihood"].tolist() == [pytest.approx(0.3)]
    assert len(ratings.notes) == 4


def test_people_and_simulated_raters_never_mix():
    simulated = made_up_ratings(5, raters=2)
    both = pd.concat([simulated, simulated.assign(observer="human", likelihood=1.0)])
    with pytest.raises(InputError, match="never mixed"):
        select_ratings(both)
    assert set(select_ratings(both, "human").table["likelihood"]) == {1}
    assert select_ratings(simulated).observer == "simulated"


@given(st.floats(0.01, 1), st.floats(0.01, 1), st.floats(0.2, 5))
def test_sides_follow_from_area_and_aspect_ratio_in_pixels(width, height, shape):
    box = pd.DataFrame({"area": [width * height], "aspect_ratio": [height * shape / width]})
    sides = with_sides(box, shape).loc[0, ["width", "height"]]
    assert sides.tolist() == pytest.approx([width, height])


def test_an_export_of_two_plans_is_not_pooled():
    content = b"plan,rater,scene,category,likelihood\n1,a,s,car,0.5\n2,b,s,car,0.1\n"
    with pytest.raises(InputError, match="more than one plan"):
        read_ratings(content, "ratings.csv")
