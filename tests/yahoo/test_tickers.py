import pandas as pd
import pytest

import graphstream as gs

LIST = ["AAA", "BRK-B", "NA", "7777.T"]


@pytest.mark.parametrize(
    "text",
    [
        "AAA\nBRK-B\nNA\n7777.T",
        "\ufeffaaa\r\n\r\n brk-b \r\nna\r\n7777.t\r\nAAA\r\n",
        "AAA, BRK-B,\nNA; 7777.T\n",
        "# My stocks\nAAA BRK-B  # two of them\nNA 7777.T\n# ZZZ\n",
        "# Tickers\nAAA BRK-B\nNA 7777.T\n",
        "Symbol,Weight\nAAA,1\nBRK-B,2\nNA,3\n7777.T,4\nTotal,10\n",
        "Ticker\nAAA\nBRK-B\nNA\n7777.T\n",
        '#,Stock,Symbol\n1,"A, Inc.",AAA\n2,Ford,BRK-B\n3,Bank,NA\n4,Maker,7777.T\n',
        "My watchlist\n\nName;Symbol\nA Inc.;AAA\nFord;BRK-B\n;\nBank;NA\nMaker;7777.T\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_of_tickers_reads_the_same_however_it_was_typed(tmp_path, text, encoding):
    (tmp_path / "list.txt").write_bytes(text.encode(encoding))
    source = gs.open_source(f"yahoo:@{tmp_path / 'list.txt'}")
    assert (source.tickers, source.files) == (LIST, [tmp_path / "list.txt"])


def test_a_sector_column_labels_the_nodes_and_the_option_overrides_it(tmp_path):
    pd.DataFrame({"Symbol": LIST, "GICS Sector": ["Energy", "Banks", "Banks", None]}).to_excel(
        tmp_path / "list.xlsx"
    )
    source = gs.open_source(f"yahoo:{tmp_path / 'list.xlsx'}", sectors={"na": "Trusts"})
    assert (source.tickers, source.sectors) == (
        LIST,
        {"AAA": "Energy", "BRK-B": "Banks", "NA": "Trusts"},
    )


def test_tickers_that_a_shell_split_at_spaces_are_one_source():
    assert gs.open_source(["yahoo:AAA,", "brk-b", "yahoo:NA,$7777.T"]).tickers == LIST


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no tickers"), ("F,Ford\nV,Visa\n", "such as 'Ford'"), (None, "list.txt")],
)
def test_a_file_that_is_empty_ambiguous_or_absent_is_refused(tmp_path, text, message):
    if text is not None:
        (tmp_path / "list.txt").write_text(text)
    with pytest.raises(gs.GraphstreamError, match=message):
        gs.open_source(f"yahoo:{tmp_path / 'list.txt'}")


@pytest.mark.parametrize(
    ("tickers", "message"),
    [
        ("", "no tickers"),
        ("AAA,../B", "not a ticker"),
        ("AAA?range=1d", "not a ticker"),
        (",".join(f"T{n}" for n in range(10_001)), "past the limit"),
    ],
    ids=["none", "path", "query", "too many"],
)
def test_what_is_no_list_of_tickers_is_refused(tickers, message):
    with pytest.raises(gs.GraphstreamError, match=message):
        gs.open_source(f"yahoo:{tickers}")
