"""The line that is offered for a file gives the same table, however the file was saved."""

import gzip

import pytest

CLEAN = 'city,zip,price,day\n서울특별시,01234,1234.5,2024-03-01\n"부산 ""해운대"", 남구",00501,-20.25,2024-03-15\n'
ROWS = [("서울특별시", "01234", "1234.5", "2024-03-01"), ('부산 "해운대", 남구', "00501", "-20.25", "2024-03-15")]
TYPES = [("city", "string"), ("zip", "string"), ("price", "double"), ("day", "date")]
EUROPEAN = 'city;zip;price;day\n서울특별시;01234;1.234,5;01.03.2024\n"부산 ""해운대"", 남구";00501;-20,25;15.03.2024\n'

SAVED = {
    "clean.csv": CLEAN.encode(),
    "excel.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "cp949.csv": CLEAN.encode("cp949"),
    "unicode.txt": EUROPEAN.replace(";", "\t").encode("utf-16"),
    "european.csv": EUROPEAN.encode(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "report.csv": f"March sales,,,\n,,,\n{CLEAN},,,\nTotal,,1214.25,\n".encode(),
    "american.csv": CLEAN.replace("2024-03-01", "3/1/2024")
    .replace("2024-03-15", "3/15/2024")
    .replace("1234.5", '"1,234.5"')
    .replace("-20.25", "(20.25)")
    .encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_the_offered_line_gives_the_clean_table(runner, run, tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    runner.put({name: tmp_path / name})
    reply = runner.request({"Call": {"session": "", "cell": "", "name": "read_line", "arguments": {"path": name}}})
    assert not reply.error
    source = "{setup}df = {code}\nprint(df.dtypes, [tuple(map(str, row)) for row in df.collect()])"
    assert run(source.format(**reply.value)).strip() == f"{TYPES} {ROWS}"
