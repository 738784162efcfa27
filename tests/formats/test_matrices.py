import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import threshnet as tn

W = [[0, 1, -2], [3, 0, 0], [0, -1, 0.5]]
LABELLED = ",A,B,C\nA,0,1,-2\nB,3,0,0\nC,0,-1,0.5\n"
CELLS = [[None, "A", "B", "C"], *([name, *row] for name, row in zip("ABC", W, strict=True))]


def read(path, **options):
    return tn.read(path, **{"coding": "spin", "rows": "targets"} | options)


@pytest.mark.parametrize(
    "text",
    [
        LABELLED,
        "node" + LABELLED,
        "Weights of 2004\n\nVersion,2\n" + LABELLED,
        "Weights, as fitted\n" + LABELLED,
        LABELLED.replace(",", ";").replace(".", ","),
        LABELLED.replace(",", "\t"),
        LABELLED.replace(",", " "),
        "Weights of 2004\n" + LABELLED.replace(",", " "),
        LABELLED.replace(",A,B,C", ",a,b,c"),
        LABELLED.replace(",A,B,C\n", ""),
        LABELLED.replace(",A,B,C", '"A","B","C"'),
        "C,B,A,node\n-2,1,0,A\n0,0,3,B\n0.5,-1,0,C\n",
        ",A,B,C,Remarks\nA,0,1,-2,checked\nB,3,0,0,\nC,0,-1,0.5,\n",
        ",C,A,B\nA,-2,0,1\nB,0,3,0\nC,0.5,0,-1\n",
        "A,B,C\n0,1,-2\n3,0,0\n0,-1,0.5\n",
    ],
)
def test_a_labelled_matrix_as_people_save_it(file, text):
    net = read(file(text))
    assert (net.names, net.weights.tolist()) == (("A", "B", "C"), W)


def test_what_numpy_and_pandas_save(tmp_path):
    frame = pd.DataFrame(W)
    savers = {
        "a.txt": lambda path: np.savetxt(path, W, header="my weights"),
        "b.npy": lambda path: np.save(path, np.asfortranarray(W)),
        "c.csv": frame.to_csv,
        "d.csv": lambda path: frame.to_csv(path, index=False),
        "e.xlsx": frame.to_excel,
        "f.csv": lambda path: frame.to_csv(path, index_label="id", sep=";", decimal=","),
    }
    for name, save in savers.items():
        save(tmp_path / name)
        assert read(tmp_path / name).weights.tolist() == W, name
        assert read(tmp_path / name, rows="sources").weights.T.tolist() == W, name


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("5", [[5]]),
        ('"","V1","V2"\n"1",0,1\n"2",3,0\n', [[0, 1], [3, 0]]),
        (",X14.3.3,miR.200\nmiR-200,1,0\n14-3-3,0,3\n", [[0, 1], [3, 0]]),
        (",A\nA,5\n", [[5]]),
        ("0,5 0,2\n0,1 0,3\n", [[0.5, 0.2], [0.1, 0.3]]),
        (",pre,post\npre,0,1\npost,2,0\n", [[0, 1], [2, 0]]),
        (",NA,1\nNA,0,1\n1,2,0\n", [[0, 1], [2, 0]]),
        ("9007199254740993,1\n1,0\n", [[2**53 + 1, 1], [1, 0]]),
    ],
)
def test_small_and_awkward_matrices(file, text, weights):
    assert read(file(text)).weights.tolist() == weights


def test_the_axis_is_never_guessed(file):
    with pytest.raises(ValueError, match=r"--rows sources.*--rows targets"):
        read(file(LABELLED), rows=None)
    assert read(file("0,-1\n-1,0\n"), rows=None).weights.tolist() == [[0, -1], [-1, 0]]
    assert read(file("to\\from" + LABELLED), rows=None).weights.tolist() == W
    assert read(file("Source" + LABELLED), rows=None).weights.T.tolist() == W
    with pytest.raises(ValueError, match="its rows are sources, not targets"):
        read(file("from/to" + LABELLED))


def test_a_corner_with_arrows_is_not_read_as_rows_first(file):
    path = file("Source → / Target ↓" + LABELLED)
    with pytest.raises(ValueError, match="--rows"):
        read(path, rows=None)
    assert read(path, rows="targets").weights.tolist() == W


def test_a_matrix_of_signs(file, tmp_path):
    np.save(tmp_path / "net.npy", [[0, 2], [1, 0]])
    for path in tmp_path / "net.npy", file("0,2\n1,0\n"):
        assert read(path, values="signs").weights.tolist() == [[0, -1], [1, 0]]


def test_thresholds_beside_a_matrix(file):
    for nodes in "C 3\nA 1\n", "1\n0\n3\n", "1,0,3\n":
        net = read(file(LABELLED), thresholds=file(nodes, "nodes.txt"))
        assert (net.names, net.thresholds.tolist()) == (("A", "B", "C"), [1, 0, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n4,5,6\n", r"net.csv, line 2.*square.*2 rows and 3 columns"),
        ("0,1,1\n1,0,1\n1,1,0\n1,1,1\n", r"square.*4 rows and 3 columns"),
        ("0,1,1\n1,0\n1,1,0\n", r"line 2.*3 cells"),
        ("0,1\n1,0,1\n1,1,0\n", r"line 1.*3 cells"),
        ("0,x,1\n1,0,1\n1,1,0\n", r"line 1: column 2 has 'x'"),
        ("x,0,1\n1,0,1\n1,1,0\n", r"line 1: column 1 has 'x'"),
        (",1,1\n1,0,1\n1,1,0\n", r"line 1: column 1 has an empty"),
        ("0,1\n1,NaN\n", r"line 2: column 2 has 'NaN'"),
        ("0,1\n1,oops\n", r"line 2: column 2 has 'oops'"),
        (LABELLED.replace("3", ""), r"line 3: column 2 has an empty cell"),
        (LABELLED.replace("\nC", "\nCc"), r"line 1.*'C' has no row.*Did you mean 'Cc'"),
        (LABELLED.replace("\nC", "\nA"), r"line 4.*'A'.*line 2"),
        (LABELLED + "Total,3,0,-1.5\n", r"line 5.*'Total' has no column.*square"),
        (",A,B,external\nA,0,1,true\nB,1,0,false\n", r"'external' has no row.*square"),
    ],
)
def test_bad_matrices(file, text, message):
    with pytest.raises(ValueError, match=message):
        read(file(text))


def test_a_table_anywhere_on_the_only_sheet_that_has_one(file):
    moved = [["My weights"], [], *([None, None, *row] for row in CELLS)]
    net = read(file({"Read me": [["From the paper"]], "W": moved, "Empty": []}, "net.xlsx"))
    assert (net.names, net.weights.tolist()) == (("A", "B", "C"), W)


def test_several_sheets_need_a_choice(file):
    path = file({"old": [[0, 1], [1, 0]], "new": CELLS}, "net.xlsx")
    with pytest.raises(ValueError, match=r"'old', 'new' with --sheet"):
        read(path)
    assert read(path, sheet="new").weights.tolist() == W


def test_a_formula_without_a_saved_value_is_not_zero(file):
    with pytest.raises(ValueError, match=r"line 1: the formula .* B1 has no stored value"):
        read(file([[0, "=1+1", 0], [1, 0, 0], [0, 0, 1]], "net.xlsx"))


@pytest.mark.parametrize("name", ["net.xlsx", "net.npz"])
def test_a_zip_bomb_is_refused_unopened(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive:
        archive.writestr("weights.npy", bytes(10 << 20))
    with pytest.raises(tn.TooLarge, match="would unpack to 10 MiB"):
        tn.read(tmp_path / name)


def test_oversized_text_is_refused_unread(tmp_path):
    with (tmp_path / "net.csv").open("wb") as hollow:
        hollow.truncate(513 << 20)
    with pytest.raises(tn.TooLarge, match="512 MiB"):
        read(tmp_path / "net.csv")


def test_arrays_that_must_not_be_loaded(file, tmp_path):
    header = io.BytesIO()
    declared = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, declared)
    with pytest.raises(ValueError, match=r"net.npy.*declares the shape"):
        read(file(header.getvalue(), "net.npy"))
    for array, message in [
        (np.array([[None]]), "pickled"),
        (np.ones((2, 3)), "square"),
        (np.array([[np.inf]]), r"net.npy.*finite"),
        (np.array([[1j]]), "real numbers"),
    ]:
        np.save(tmp_path / "net.npy", array)
        with pytest.raises(ValueError, match=message):
            read(tmp_path / "net.npy")
