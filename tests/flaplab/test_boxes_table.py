import openpyxl
import pytest

from flaplab.boxes_table import read_box_table
from flaplab.errors import InputError

HEADER = "image,category,x,y,width,height\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "boxes.csv").write_text(text, encoding=encoding)
        return read_box_table(tmp_path / "boxes.csv")

    return read


@pytest.mark.parametrize(
    ("text", "size"),
    [
        (HEADER + "é.jpg,cup,10.5,20,30,40", None),
        ("My boxes\n\nFile name;Label;Left;Top;W;H\n\n é.jpg ;CUP;10,5;20;30;40\n;;;;;", None),
        ("image,label,x1,y1,x2,y2\né.jpg,cup,10.5,20,40.5,60", None),
        ("image,label,x,y,right,bottom,width,height\né.jpg,cup,10.5,20,40.5,60,30,40", None),
        (
            "filename,width,height,class,xmin,ymin,xmax,ymax\né.jpg,90,80,cup,10.5,20,40.5,60",
            (90, 80),
        ),
        (
            "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\n"
            "cup,10.5,20,30,40,é.jpg,90,80",
            (90, 80),
        ),
    ],
)
def test_each_layout_gives_the_same_box(read, text, size):
    (photograph,) = read(text, "utf-8-sig").photographs
    assert (photograph.file_name, photograph.size) == ("é.jpg", size)
    assert (photograph.box_ids, photograph.categories) == (["1"], ["cup"])
    assert photograph.box(0) == (10.5, 20, 30, 40)


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", *HEADER.strip().split(",")])
    book.active.append([7, "a.jpg", "cup", 1.125, 2, 3, 4])
    book.save(tmp_path / "boxes.xlsx")
    (photograph,) = read_box_table(tmp_path / "boxes.xlsx").photographs
    assert (photograph.box_ids, photograph.box(0)) == (["7"], (1.125, 2, 3, 4))


def test_rows_without_a_usable_box_still_say_what_is_there(read):
    found = read(HEADER + "a.jpg,cup,1,2,3,4\na.jpg,dog,,,,\nb.jpg\na.jpg,Cup,1,2,0,4")
    assert [p.present() for p in found.photographs] == [{"cup": 2, "dog": 1}, {}]
    assert found.skipped.examples == {
        "row has a category and no box": ["line 3"],
        "box has no area": ["line 5"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,category,x,y\na.jpg,cup,1,2", "width and height, or right and bottom"),
        (HEADER + "a.jpg,cup,1,two,3,4", "line 2: y is 'two'"),
        (HEADER + "a.jpg,,1,2,3,4", "line 2: the box has no category"),
        (HEADER + ",cup,1,2,3,4", "line 2: the image's file name is missing"),
        (HEADER + "a.jpg,cup,0.1,0.2,0.3,0.4", "fractions"),
        ("id," + HEADER + "1,a.jpg,cup,1,2,3,4\n1,b.jpg,cup,1,2,3,4", "line 3: .* on line 2 too"),
    ],
)
def test_a_fault_names_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
