"""Numbers in text and CSV files, as people save them."""

from fractions import Fraction

import pytest

PLAIN = "1234.5\n-0.25\n7\n"
TABLE = "name,value\na,1234.5\nb,-0.25\nc,7\n"
SUM = (3, Fraction("1241.25"))


def read(halfulp, *arguments, **options):
    report = halfulp.json("orders", *arguments, "--shuffles", 1, **options)
    assert report["exit"] == 0, report
    return report["terms"], Fraction(report["exact"]["fraction"])


def saved(halfulp, contents):
    data = contents if isinstance(contents, bytes) else contents.encode()
    (halfulp.folder / "list.csv").write_bytes(data)
    return "list.csv"


@pytest.mark.parametrize(
    ("contents", "flags"),
    [
        (PLAIN, ""),
        (PLAIN.replace("\n", "\r").rstrip(), ""),
        (PLAIN.encode("utf-8-sig"), ""),
        (TABLE.replace("\n", "\r\n").encode("utf-16"), ""),
        (TABLE.encode("utf-16-be"), ""),
        ("Größe;Maß\nä;1\xa0234,5\nö;-0,25\nü;7\n".encode("cp1252"), "--column Maß"),
        ("Sales in 2024\n\n" + TABLE + ",\n\n", ""),
        ('name,value\n"a, ""b""\nc","1,234.5"\nd,\ne,N/A\nf,"-0.25"\ng, 7 \n', ""),
        ("sep=;\nName;Wert\na;1.234,5\nb;\u22120,25\nc;7\n", ""),
        ("Wert\n1234,5\n-0,25\n7,0\n", ""),
        ("1'234.5\n-2.5E-1\n+7.\n", ""),
        ("price\n$1,234.50\n-$0.25\n$7\n", ""),
        ("1 234.5\n-0.25\n7\n", ""),
        (",value\n0,1234.5\n1,-0.25\n2,7\n", ""),
        ("id\tvalue\n1\t1234.5\n2\t-0.25\n3\t7\n", "--column VALUE"),
        ("# saved by NumPy\n1  1234.5\n2  -0.25\n3  7\n", "--column 2"),
        ("[1234.5, -0.25, 7]", ""),
        ("[1234.5 -0.25\n 7.  ]\n", ""),
        ("[[1234.5],\n [-0.25],\n [7]]", ""),
        ("[[1, 1234.5],\n [2, -0.25],\n [3, 7]]", "--column 2"),
        ("tensor([ 1.2345e+03, -2.5000e-01,  7.0000e+00])\n", ""),
        ("tensor([1234.5, -0.25, 7.], device='cuda:0', grad_fn=<AddBackward0>)", ""),
        ("array([1234.5, -0.25,\n       7.  ], dtype=float32)\n", ""),
        ("quarter,day,value\nQ1,1.2.2024,1234.5\nQ2,1.5.2024,-0.25\nQ3,1.8.2024,7\n", ""),
        ("name,value\nz,n/a\na,1234.5\nb,-0.25\nc,7\n", ""),
        ("time,mass\ns,kg\n1,1234.5\n2,-0.25\n3,7\n", "--column mass --lines 3:"),
        ("1234.5 -0.25\n7\n", "--column all"),
        ("1234,5\n-0,25\n7,0\n", "--decimal comma"),
        ("name,2024\na,1234.5\nb,-0.25\nc,7\n", "--column 2024"),
        ("sex,value\nTotal,1234.5\nTotal,-0.25\nTotal,7\n", ""),
        ("name,value\nTotal,1234.5\nb,-0.25\nTotal,7\n", "--lines 2:4"),
        ("name,value\ntotal_loss,1234.5\nSubtotal,\nmean,-0.25\nc,7\n", ""),
        (",0,1\n0,0.5,1234.5\n1,0.5,-0.25\n2,0.5,7\n", "--column 3 --lines 2:"),
        ("name,2024\na,1234.5\nb,-0.25\nc,7\nTotal,1241.25\n", "--lines 2:4"),
    ],
)
def test_the_same_numbers_however_they_are_saved(halfulp, contents, flags):
    assert read(halfulp, saved(halfulp, contents), *flags.split()) == SUM


@pytest.mark.parametrize(
    "contents", ["[1,\n234,\n5]", "[\n  1,\n  234,\n  5\n]\n", "[[1] [234] [5]]"]
)
def test_a_lists_commas_and_blanks_group_no_digits(halfulp, contents):
    assert read(halfulp, saved(halfulp, contents)) == (3, 240)


def test_standard_input_and_typed_lists(halfulp):
    assert read(halfulp, "-", input=TABLE) == SUM
    assert read(halfulp, "[1234.5,", "\u22120.25,", "7]") == SUM
    assert read(halfulp, "[1,", "2,", "3]") == read(halfulp, "1,", "2,", "3") == (3, 6)
    assert read(halfulp, "1234.5 -0x1p-2", "+", "7") == SUM
    assert read(halfulp, "1234,5", "-0,25", "7", "--decimal", "comma") == SUM
    assert "--decimal" in halfulp.error("orders", "1,000", "2")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("1,5\n2,25\n", "--delimiter comma, and otherwise --decimal"),
        ("a 1,5\nb 2,25\n", "--delimiter comma, and otherwise --decimal"),
        ("1 234\n5 678\n", "--delimiter space"),
        ("value\n1,234\n5,678\n", "'1,234' may have decimals or thousands"),
        ("a;1.234\nb;5.678\n", "'1.234' may have decimals or thousands"),
        ("a;1.5\nb;2,5\n", "'1.5' on line 1 has a decimal point, but '2,5' on line 2"),
        ("id,value\n1,2.5\n2,3.5\n", "--column a name, a position, or all: 1 ('id'), 2 ('value')"),
        ("name,value\na,1.5\nb,1,234.5\n", "line 3 has 3 cells where 2 are expected"),
        ("name,value\na,1,234.5\nb,2\n", "2 ('value'), 3"),
        ("id,mass\n1,2.5 kg\n2,3 kg\n", "1 ('id'), 2 ('mass')"),
        ("id,net\n1,(2.5)\n2,\n3,USD 4.00\n", "1 ('id'), 2 ('net')"),
        ("x = [0.1, 0.2, 0.3]\n", "--column"),
        ("tensor([0.1, 0.2,  ..., 0.3])", "'...' is not a number"),
        ("[one,\n2,\n3]", "line 1: 'one"),
        (TABLE + "d,12%\n", "line 5: '12%' is not a number"),
        ("1.5x\n2\n3\n", "line 1: '1.5x' is not a number"),
        (TABLE + "Total,1241.25\n", "--lines :4 to leave it out"),
        (TABLE + "Mean:,413.75\n", "--lines :4 to leave it out"),
        (TABLE + "Subtotal,1241.25\nd,1\n", "line 5 says 'Subtotal', and would be added"),
        (TABLE + "Q1 total,1241.25\nd,1\nTotal,1242.25\n", "line 5 says 'Q1 total'"),
        ("name,value\nTotal,3.5\na,1.5\nb,2\n", "--lines 3: to leave it out"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "git lfs pull"),
        ("<html>\n<h1>\n404\n", "HTML or XML page"),
        ('{\n "a": [\n  1.5,\n  2.5\n ]\n}', "numpy.save"),
        ("name,2024\na,1.5\n", "'2024' may be a heading or a number"),
        ("name,value\na,about 3\nb,2\n", "line 2: 'about 3' is not a number"),
        ("value\n#DIV/0!\n2\n", "line 2: '#DIV/0!' is not a number"),
        ("\uff11\uff12\n2\n", "line 1: '\uff11\uff12' is not a number"),
        ("value\n", "holds no numbers"),
        (PLAIN.encode("utf-16")[:-1], "damaged or cut off"),
    ],
)
def test_what_is_in_doubt_is_refused(halfulp, contents, message):
    assert message in halfulp.error("orders", saved(halfulp, contents))


def test_leaving_out_the_total_does_not_let_subtotals_in(halfulp):
    name = saved(halfulp, TABLE + "Subtotal,1241.25\nd,1\nTotal,1242.25\n")
    assert "line 5 says 'Subtotal'" in halfulp.error("orders", name, "--lines", "2:6")


@pytest.mark.parametrize("contents", [",0,1\n0,0.5,1.5\n1,2.5,3.5\n", "0,1,2\n0.5,1.5,2.5\n"])
@pytest.mark.parametrize("column", ["3", "all"])
def test_the_numbers_that_pandas_heads_columns_with_are_not_added(halfulp, contents, column):
    line = halfulp.error("orders", saved(halfulp, contents), "--column", column)
    assert "may be a heading or a number; give --lines 2:" in line
