import csv
import io
import random

import pytest

from npusim import InputError
from npusim.files.text import read_text
from npusim.formats import table as module
from npusim.formats.table import Table


def times(tmp_path, content):
    path = tmp_path / "times.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    table = Table(path, lambda names: "time" in names, "a column time")
    column = table.require("time")
    table.learn_decimal_mark([column])
    return [table.number(cells, column, line) for line, cells in table.rows()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,time\na,1.234\nb,N/A\nc,1e3\n", [1.234, None, 1000]),
        ("name;time\na;1,234\n", [1.234]),
        ("name;time\na;1.234\n", [1.234]),
        ("name;time\na;1.234\nb;2,5\nc;1.234,5\n", [1234, 2.5, 1234.5]),
        ('name,time\na,"1,234"\nb,"2,000.5"\n', [1234, 2000.5]),
        ("Time\n\nname;time\na;1\n", [1]),
        ("Time, by Li\nname,time\ntime,1\n", [1]),
        ("name,time\ntime,1\n", [1]),
        ('name,time\na,"1,234"\nb,"2,5"\n', [1.234, 2.5]),
        ('ratio,time\n"0,5","1,234"\n', [1.234]),
        ("start(us);time\n1700000000000000.125;2,5\n", [2.5]),
        ("name,time\na,\uff11\uff0e\uff15\nb,\u22123\n", [1.5, -3]),
        ("name;time\na;1\xa0234,5\n", [1234.5]),
        ('name,time\n"two\nlines",1\n# a comment\n#3,2\n', [1, 2]),
    ],
)
def test_numbers_follow_the_decimal_mark_of_their_file(tmp_path, text, expected):
    assert times(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('name,time\na,"1,234"\n', "line 2: time is 1,234, which may mean 1.234 or 1234"),
        ('name,time\na,1892.920\nb,"12,340"\n', "line 3: time is 12,340, which may mean 12.340 or 12340"),
        ("name;time\na;12.340\nb;2,5\n", "line 2: time is 12.340, which may mean 12,340 or 12340"),
        ("name;time\na;2.5\nb;2,5\n", "line 3: 2,5 and 2.5 on line 2 differ in their decimal mark"),
        ("name;time\na;6.54\nb;1.892.920\n", "line 3: time must be a number with a decimal point"),
        ("name;time\na;1.892.920\n", "line 2: time must be a number"),
        ("title\n\nname,time\na,1\n\nb,fast\n", "line 6: time must be a number"),
        ("name,time\na,inf\n", "line 2: time must be a finite number"),
        ("name,time\na,1,5\n", "line 2: the row has 3 cells, but the header has 2"),
        ("time,name\n1.5,a\n12", "line 3: the row has 1 cells"),
        ('time,name\n1,"a\n2,b\n3,c\n', "line 2: a quote is not closed"),
        ("time,name,Time\n1,a,2\n", "line 1: 'time' .column 1. and 'Time' .column 3. mean the same"),
        ("name,duration\na,1\n", "no header with a column time"),
        ("", "no header"),
        ("name,time\n".encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        pytest.param("a," * 40_000 + "time\n", "no header", id="huge header"),
        pytest.param("name,time\n" + "a" * 200_000 + ",1\n", "line 2: field larger", id="huge cell"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        times(tmp_path, content)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(module.MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        Table(tmp_path / "big.csv", bool, "anything")


@pytest.mark.filterwarnings("ignore:.*read as GBK")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_reading_in_pieces_equals_reading_the_whole(tmp_path, monkeypatch, encoding):
    rng = random.Random(0)
    for size in range(40, 80, 2):
        monkeypatch.setattr("npusim.files.text._SAMPLE_BYTES", size)
        rows = [["plain", "ascii", "first"]] * rng.randrange(9)
        rows += [
            ["对角" + "".join(rng.choices('a";\n填充上', k=rng.randrange(6))) for _ in "abc"]
            for _ in range(20)
        ]
        text = io.StringIO()
        csv.writer(text, lineterminator=rng.choice(["\n", "\r\n"])).writerows([["a", "b", "c"], *rows])
        (tmp_path / "t.csv").write_bytes(text.getvalue().encode(encoding))
        assert [cells for _, cells in Table(tmp_path / "t.csv", lambda n: "c" in n, "c").rows()] == rows


def test_utf_8_is_never_taken_for_gbk(tmp_path):
    rng = random.Random(0)
    for _ in range(100):
        text = "name\n" + "".join(rng.choices("La ëüôçîµ-方阵", k=rng.randrange(1, 20)))
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        assert read_text(tmp_path / "t.csv", 1000) == text


def test_a_table_that_is_read_as_gbk_says_so(cli, tmp_path):
    (tmp_path / "t.csv").write_text("name,shape\nGröße,9\n", encoding="cp1252")
    words = f"sweep add --platform kirin --dtype fp16 --cases {tmp_path / 't.csv'} --out {tmp_path / 's.csv'}"
    assert "read as GBK; give its --encoding" in cli(words).err
    assert not cli(f"{words} --encoding cp1252").err and "Größe" in (tmp_path / "s.csv").read_text("utf-8")
