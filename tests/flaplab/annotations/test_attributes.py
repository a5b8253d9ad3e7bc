import json

from flaplab.annotations.box_table import read_box_table
from flaplab.annotations.coco_file import read_annotations
from tests.flaplab.annotations.test_box_table import via


def attributes(found):
    return [each.attributes_of(id_) for each in found.photographs for id_ in each.box_ids]


def test_a_tables_other_columns_stay_with_each_box(tmp_path):
    (path := tmp_path / "boxes.csv").write_text(
        ",image,label,x,y,w,h,Scene ID,Context\n"
        "0,a.jpg,cup,1,2,30,40,7,None\n"
        "1,a.jpg,dog,1,2,30,40,NA, none \n"
        "2,b.jpg,,,,,,8,Street\n"
    )
    found = read_box_table(path)
    assert attributes(found) == [{"scene_id": "7", "context": "None"}, {"context": "None"}]
    assert found.photographs[1].attributes == {"scene_id": "8", "context": "Street"}


def test_a_via_regions_other_attributes_stay(tmp_path):
    shape = {"name": "rect", "x": 1, "y": 2, "width": 30, "height": 40}
    (path := tmp_path / "via.csv").write_text(via((shape, {"label": "cup", "size": "small"})))
    assert attributes(read_box_table(path)) == [{"size": "small"}]


def test_coco_attributes_of_the_image_and_the_annotation_stay(tmp_path):
    box = {"image_id": 1, "category_id": 1, "bbox": [1, 2, 30, 40], "area": 1200, "iscrowd": 0}
    own = {"attributes": {"occluded": False, "tags": ["a"], "room": "hall"}, "gravity": 2.0}
    document = {
        "annotations": [box | {"id": 1} | own, box | {"id": 2}],
        "images": [{"id": 1, "file_name": "a.jpg", "attributes": {"room": "kitchen"}}],
        "categories": [{"id": 1, "name": "cup"}],
    }
    (path := tmp_path / "instances.json").write_text(json.dumps(document))
    assert attributes(read_annotations(path)) == [
        {"room": "hall", "occluded": "no", "gravity": "2"},
        {"room": "kitchen"},
    ]
