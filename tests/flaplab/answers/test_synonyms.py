import pytest
from hypothesis import given
from hypothesis import strategies as st

from flaplab.answers import read_synonyms, shipped_names, synonym_sheet
from flaplab.answers.synonyms import distinct_names, join_names, split_names
from flaplab.errors import InputError
from flaplab.tabular import csv_bytes, write_table


@pytest.mark.parametrize(
    "text",
    [
        "category,name\ncouch,sofa\ndog,puppy\nCouch,settee\ncouch,SOFA\n",
        "Category;Synonyms\ncouch;sofa, settee\ndog;puppy\n",
        "category,names\ncouch,sofa|settee\ndog,puppy\n",
        "category,names\ncouch,sofa / settee\ndog,puppy\n",
        "category,names\ncouch,sofa,settee\ndog,puppy\n",
        "My lists\n\nlabel,Synonym 1,Synonym 2,notes\ncouch,sofa,settee,check\ndog,puppy,,\n",
        "name\tsynonym\tsynonym\ncouch\tsofa\tsettee\ndog\tpuppy\n",
        "category,name\ncouch,sofa\n,settee\ndog,puppy\n",
        "category\ncouch,sofa,settee\ndog,puppy\n",
        "category,Accepted answers,Other name(s)\ncouch,sofa,settee\ndog,puppy,\n",
        "category,names,Wrong answers,Reviewer name\ncouch,sofa|settee,bed,Ada\ndog,puppy,cat,Bo\n",
        "category,names,Not accepted,Keywords,File name\ncouch,sofa|settee,bed,x,a\ndog,puppy\n",
        ",category,name\n0,couch,sofa\n1,couch,settee\n2,dog,puppy\n",
        "category,name,notes\ncouch,sofa|settee,check this, and that\ndog,puppy\n",
    ],
)
def test_layouts_read_alike(text):
    assert read_synonyms(text.encode()) == {"couch": ("sofa", "settee"), "dog": ("puppy",)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("couch,sofa\ndog,puppy\n", "no column named category"),
        ("category,name\ndog,\n", "has no names"),
        ("category,count\ndog,3\n", "has no names"),
        ("category,Wrong answers\ndog,cat\n", "has no names.*Not read: 'Wrong answers'"),
        ("category,answer,correct\ndog,cat,0\n", "the column 'correct'"),
        ("category,name,Accepted?\ndog,cat,no\ndog,pup,yes\n", "the column 'Accepted\\?'"),
        ("category,list_version,name,source\ndog,v1,cat,rejected\n", "the column 'list_version'"),
        ("category,name\n,sofa\n", "line 2: the category is missing"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read_synonyms(text.encode())


@pytest.mark.parametrize("name", ["lists.csv", "lists.xlsx"])
def test_export_then_import(tmp_path, name):
    lists = {**shipped_names(), "=sum": ("-dash", "a/c", "כלב", "NA"), "zorb": ()}
    lists["bowl"] = ("bowl / vase", "tv/monitor", "big, round", '"dish"', "canape", "canapé")
    write_table(tmp_path / name, *synonym_sheet(lists))
    assert read_synonyms(tmp_path / name) == lists


def test_columns_that_were_not_read_are_named():
    told = []
    read_synonyms(b"category,name,German name,empty\ndog,pup,Hund,\n", tell=told.append)
    assert told == ["Not read: 'German name'. A column of names needs the heading name."]


@given(st.lists(st.text('ab é"/,;|\n=', max_size=9), max_size=4))
def test_any_names_survive_the_page_and_the_file(typed):
    names = distinct_names([*typed, "cup"])
    assert distinct_names(split_names(join_names(names))) == names
    assert read_synonyms(csv_bytes(*synonym_sheet({"mug": names}))) == {"mug": names}
