from collections import Counter

import pytest

from apps.inference.engine.preprocessing import Region
from apps.inference.training.datasets import DataError, read_examples
from apps.inference.training.datasets.splits import train_and_calibration
from tests.films import dicom


@pytest.fixture
def read(tmp_path):
    """Reads a folder of these files. The images are empty, since none is opened yet."""

    def read(images=(), **tables):
        for name, content in {**dict.fromkeys(images, b""), **tables}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_examples(tmp_path)

    return read


CLEAN = "file,label,patient,age\nx/a.png,1,p1,3.5\nx/b.png,0,p2,\n"
SAVED = {
    "clean": CLEAN,
    "Excel's UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": "file;label;patient;age\nx/a.png;1,0;p1;3,5\nx/b.png;0;p2;\n",
    "a title and gaps": "My films,,,\n\n" + CLEAN.replace("\nx/b", "\n,,,\nx/b") + "\n\n",
    "typed": " Age , Patient ID,File Name, LABEL\n3.5, P1, x\\a.png, Pneumonia\nNA,p2,x/b.png,no",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_label_table_as_people_save_it(read, form):
    examples = read(["x/a.png", "x/b.png"], **{"labels.csv": SAVED[form]})
    assert [(e.path.name, e.pneumonia, e.patient, e.age, e.population) for e in examples] == [
        ("a.png", True, "p1", 3.5, "child"),
        ("b.png", False, "p2", None, "adult"),
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,label\na,1\nb,maybe", "line 3: label is 'maybe'"),
        ("file,label\na,1\nc,0", "line 3: there is no file 'c'"),
        ("file,label\na,1\na,0", "line 3: a is already on line 2"),
        ("file,label,age\na,1,old", "line 2: age is 'old'"),
        ("file,label,age\na,1,3,5", "line 2: more cells"),
        ("file,label,split\na,1,train\nb,0,", "line 3: split is empty"),
        ("file,label,pneumonia\na,1,0", "more than one column means label"),
        ("name,result\na,1", "columns file and label"),
        ("file,label,patient,split\na,1,p,train\nb,0,P,test", "Patient p is in two splits"),
    ],
)
def test_a_bad_table_is_refused_by_line_and_cause(read, table, message):
    with pytest.raises(DataError, match=message):
        read(["a", "b"], **{"labels.csv": table})


def test_without_splits_a_fifth_of_each_classs_patients_is_for_testing(read):
    rows = [f"{n},{int(n < 20)},p{n // 2}" for n in range(100)]
    examples = read(
        map(str, range(100)), **{"labels.csv": "\n".join(["file,label,patient", *rows])}
    )
    tested = [example for example in examples if example.split == "test"]
    assert Counter(example.pneumonia for example in tested) == {True: 4, False: 16}
    parts = [
        {e.patient for e in p} for p in (tested, *train_and_calibration(examples, top_up=True))
    ]
    assert sum(map(len, parts)) == len(set.union(*parts)) == 50
    shuffled = read(**{"labels.csv": "\n".join(["file,label,patient", *rows[::-1]])})
    assert set(shuffled) == set(examples)


def test_an_accent_matches_however_it_is_stored(read):
    assert (
        len(read(["\u00e9", "a\u0301"], **{"labels.csv": "file,label\ne\u0301,1\n\u00e1,0"})) == 2
    )


def test_a_folder_for_each_class(read):
    examples = read(["Normal/1/a.png", "PNEUMONIA/0/b.png", "Normal/Thumbs.db", "README.md"])
    assert [(e.path.name, e.pneumonia) for e in examples] == [("a.png", False), ("b.png", True)]
    with pytest.raises(DataError, match="covid is not named for a class"):
        read(["covid/c.png"])


def test_kermany_with_its_second_copy(read):
    names = [
        "train/PNEUMONIA/person1_bacteria_1.jpeg",
        "train/PNEUMONIA/person1_virus_6.jpeg",
        "test/PNEUMONIA/person1_virus_7.jpeg",
        "val/NORMAL/NORMAL2-IM-1427-0001.jpeg",
    ]
    tops = ["chest_xray", "chest_xray/chest_xray", "chest_xray/__MACOSX"]
    examples = read(f"{top}/{name}" for top in tops for name in names)
    assert Counter(e.split for e in examples) == {"train": 2, "test": 1, "calibration": 1}
    assert {e.population for e in examples} == {"child"}
    assert len({e.patient for e in examples}) == 3


def test_nih_with_some_archives_missing(read):
    table = (
        "Image Index,Finding Labels,Follow-up #,Patient ID,Patient Age,Patient Gender,"
        "View Position,OriginalImage[Width,Height],OriginalImagePixelSpacing[x,y],\n"
        "1_0.png,Mass|Pneumonia,0,1,058Y,M,PA,2682,2749,0.143,0.143,\n"
        "2_0.png,No Finding,0,2,411,F,AP,2500,2048,0.171,0.171,\n"
        "3_0.png,Hernia,0,3,81,F,PA,2582,2991,0.143,0.143,\n"
    )
    examples = read(
        ["images_001/images/1_0.png", "images_002/images/2_0.png"],
        **{"Data_Entry_2017.csv": table, "test_list.txt": "2_0.png\n"},
    )
    assert [(e.pneumonia, e.findings, e.age, e.view, e.split) for e in examples] == [
        (True, {"Mass", "Pneumonia"}, 58, "PA", "train"),
        (False, set(), None, "AP", "test"),
    ]


def test_rsna_with_its_boxes_and_headers(read):
    sick, well = read(
        **{
            "stage_2_train_labels.csv": "patientId,x,y,width,height,Target\n"
            "a,0.0,128.0,241.0,256.0,1\na,241.0,0.0,241.0,128.0,1\nb,,,,,0\n",
            "stage_2_detailed_class_info.csv": "patientId,class\na,Lung Opacity\nb,Normal\n",
            "stage_2_train_images/a.dcm": dicom(PatientAge="51", ViewPosition="AP"),
            "stage_2_train_images/b.dcm": dicom(),
        }
    )
    assert (sick.pneumonia, sick.age, sick.view) == (True, 51, "AP")
    assert sick.boxes == (Region(0, 0.25, 0.5, 0.75), Region(0.5, 0, 1, 0.25))
    assert (well.pneumonia, well.abnormal, well.boxes) == (False, False, ())


def test_a_folder_with_no_labels_says_what_it_needs(read):
    with pytest.raises(DataError, match=r"needs a labels\.csv"):
        read(["a.png"])


def test_the_public_films_whose_size_gives_their_label_away_are_not_scored(shared):
    rsna = [e for e in read_examples(shared / "films") if e.source == "rsna" and e.scorable]
    assert Counter(e.split for e in rsna) == {"train": 1689, "calibration": 273, "test": 719}
