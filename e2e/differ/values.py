"""Awkward values, as SQL. A pool holds values of one type."""


def strings(*texts: str) -> list[str]:
    escaped = (text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") for text in texts)
    return [f"'{text}'" for text in escaped]


def typed(data_type: str, texts: str, separator: str = " ") -> list[str]:
    return [f"CAST('{text}' AS {data_type})" for text in texts.split(separator)]


def words(texts: str) -> list[str]:
    return strings(*texts.split(" "))


def pieces(sql: str) -> list[str]:
    return [piece.strip() for piece in sql.split(";")]


def moments(keyword: str, texts: str) -> list[str]:
    return [f"{keyword} '{text.strip()}'" for text in texts.split(";")]


MOMENTS = """1970-01-01 00:00:00; 1969-12-31 23:59:59.999999; 2024-02-29 13:45:30.123; 2024-03-10 02:30:00;
    2023-11-05 01:30:00; 0001-01-01 00:00:00; 9999-12-31 23:59:59.999999; 1582-10-10 12:00:00; 2021-01-31 06:07:08"""

# The pools that stand for their whole type.
TYPES = {
    "boolean": ["true", "false"],
    "tinyint": pieces("0Y; 1Y; -1Y; 7Y; 127Y; -128Y"),
    "smallint": pieces("0S; 2S; -3S; 300S; 32767S; -32768S"),
    "int": pieces("0; 1; -1; 2; 3; -7; 10; 255; 12345; 2147483647; -2147483648"),
    "bigint": pieces("0L; 1L; -1L; 5L; 1700000000L; 9007199254740993L; 9223372036854775807L; -9223372036854775808L"),
    "float": [*pieces("0.0F; 1.5F; -2.5F; 0.1F; 3.4E38F; 1.0E-10F"), *typed("FLOAT", "NaN -0.0 Infinity")],
    "double": [
        *pieces("0.0D; 1.0D; -1.0D; 0.5D; 2.5D; -3.5D; 1.015D; 0.1D; 1234567.891D; 1.0E10D; 1.0E-7D; 1.7E308D"),
        *typed("DOUBLE", "NaN -0.0 Infinity -Infinity"),
    ],
    "decimal": typed("DECIMAL(7,2)", "0 1 -1.5 2.5 0.05 12345.67 -99999.99"),
    "wide": typed("DECIMAL(38,18)", "0 1 -0.000000000000000001 3.141592653589793238 99999999999999999999.5"),
    "huge": typed("DECIMAL(38,0)", "0 3 -10 99999999999999999999999999999999999999"),
    "string": strings(
        *("", " ", "a", "abc", "Hello World", "  pad  ", "a,b,,c", "aaa", "한글", "서울 특별시", "Straße ΟΔΟΣ", "😀x"),
        *("line\nbreak\n", "it's", "100%", "0", "12", "-1.5", " 7 ", "1e3", "true", "NaN", "2024-02-29", "a1b22c333"),
    ),
    "binary": pieces("X''; X'00'; X'61'; X'616263'; X'ED959C'; X'7F2001'"),
    "date": moments("DATE", "1970-01-01; 2024-02-29; 2021-01-03; 2020-12-31; 0001-01-01; 9999-12-31; 1582-10-10"),
    "timestamp": moments("TIMESTAMP", MOMENTS),
    "ntz": moments("TIMESTAMP_NTZ", MOMENTS),
    "months": [f"INTERVAL '{text}' YEAR TO MONTH" for text in ("0-0", "1-2", "-0-1", "100-0", "178956970-7")],
    "duration": [
        f"INTERVAL '{text}' DAY TO SECOND"
        for text in ("0 00:00:00", "1 00:00:00", "1 02:03:04.5", "-0 00:00:00.000001", "106751991 04:00:54")
    ],
}
NESTED = {
    "ints": pieces("array(1, 2, 3); array(3, NULL, 1, 3); array(0); slice(array(1), 2, 0); array(-1, 2147483647, 2)"),
    "texts": pieces("array('a', 'b'); array('한', NULL, '', 'a', 'a'); array('1', '2'); slice(array('a'), 2, 0)"),
    "doubles": pieces("array(1.5D, double('NaN'), 0.0D, double('-0.0')); array(double('NaN'), NULL); array(0.0D)"),
    "lists": pieces("array(array(1, 2), array(3)); array(array(1), NULL); array(array(2, NULL), array(2, NULL))"),
    "map": pieces(
        "map('a', 1, 'b', 2); map('한', NULL, 'a', 3); map('', 0); map_from_entries(slice(array(struct('a', 1)), 2, 0))"
    ),
    "struct": pieces(
        "named_struct('a', 1, 'b', 'x'); named_struct('a', NULL, 'b', '한'); named_struct('a', 1, 'b', '')"
    ),
    "structs": pieces(
        "array(struct(1 AS a, 'x' AS b), struct(2 AS a, NULL AS b)); array(struct(1 AS a, '' AS b), NULL)"
    ),
}

JSON = strings(
    *('{"a":1,"b":"x"}', '{"a":[1,2,{"c":null}],"b":{"c":1.50}}', "[1,2,3]", '[{"a":1},{"a":2}]', '{"a":"한"}'),
    *("{}", "", "null", '"x"', "1e3", '{"a":', "{'a':1}", '{"a":1,"a":2}', '{"a":12345678901234567890}'),
)

# Pools for the arguments that mean something only in certain forms.
SPECIAL = {
    "small": pieces("0; 1; 1; 2; 2; 3; 5; -1; -2; -4; 12; 40"),
    "seed": pieces("0; 42; -1L"),
    "fraction": pieces("0.0D; 0.25D; 0.5D; 0.9D; 1.0D"),
    "radix": pieces("2; 8; 10; 16; 36; -10; -16; 1"),
    "bits": pieces("0; 224; 256; 384; 512; 1"),
    "year": pieces("2024; 1; 1970; 9999; 2023; -44"),
    "character": words("a * X 한 /"),
    "part": strings("", "a", "aa", "l", ",", " ", "글", "b", "lo", "12"),
    "digits": strings(
        "0", "10", "ff", "-10", "FFFFFFFFFFFFFFFF", "zz", "79927398713", " 11 ", "", "616", "YWJj", "YQ=="
    ),
    "numeral": strings(
        *("0", "-0", "+5", " 42\n", "1.", ".5", "1.005", "1e2", "1d", "0x10", "1_000", "128", "2147483648", "-inf"),
        *("Infinity", "nan", "9223372036854775808", "1e40", "1e-40", "yes", "F", "", "--1", "1 2", "99999.995"),
    ),
    "moment": strings(
        *("2024-02-29", "2024-2-9", "2024", "2023-02-29", "2024-02-29 13:45:30.123456789", "2024-02-29T01:02:03Z"),
        *("2024-02-29 13:45:30+09:00", "2024-02-29 1:2", "0001-01-01", "+12345-01-01", "-0044-03-15", "29/02/2024", ""),
    ),
    "like": strings("%", "a%", "%c", "_", "%l_o%", "a\\%", "100\\%", "", "_글", "%a%a%", "ABC", "%\n", "a\\b"),
    "regex": strings(
        *("", "a", "a*", "(a)(b)?", r"\d+", r"(\w+) (\w+)", r"\s*", "^", "$", ".", r"\b", ",", "[^a-z]", "(?i)HELLO"),
        *(
            r"\p{L}+",
            r"\p{Alpha}",
            "[가-힣]",
            r"(?<=a)\w",
            r"(.)\1",
            "a|",
            "(?m)^(.)",
            "k$",
            r"\Q.\E",
            "a++",
            "(",
            r"[\w.-]+",
        ),
    ),
    "replacement": strings("", "-", "$0$0", "[$1]", "\\$", "$", "한"),
    "printf": strings(
        "%s", "%5s|%-5s|", "%d", "%05d", "%,d", "%.2f", "%10.3e", "%x", "%b", "%2$s %1$s", "%+.0f%%", "%g"
    ),
    "layout": words("#,###.## 0.00 000 #.# 0% $#,##0.00"),
    "picture": words("999 000 9,999.99 $99.00 S9999 99999MI 99999.99PR 0,000 .99 9G999D9 99x"),
    "amount": strings("1", "012", "1,234.5", "$12.34", "-12", "12-", "<12.5>", ".5", " 12 ", "", "0,001", "1234"),
    "charset": words("UTF-8 utf-16 UTF-16LE UTF-16BE US-ASCII ISO-8859-1 UTF-32 EUC-KR"),
    "encoding": words("hex base64 utf-8"),
    "digest": words("SHA-256 md5 SHA-512 SHA-1"),
    "key": words("0123456789abcdef 0123456789abcdef01234567 short"),
    "url": strings(
        *("https://user:pw@example.com:8080/a/b%20c?x=1&y=&z=한#top", "http://example.com", "/a?x=2", "a/b?x=3", ""),
        *("mailto:a@example.com", "http://a_b/c", "http://a b", "file:///tmp/x", "a+b%2Bc", "100%", "http://[::1]/"),
    ),
    "url_part": words("HOST PATH QUERY REF PROTOCOL FILE AUTHORITY USERINFO host"),
    "prose": strings("Hi there! Good morning.", "It's 3.5 p.m. now. Well-known, no? Yes", "", "안녕 하세요. 네"),
    "pairs": strings("a:1,b:2", "a", "", "a:1,a:2", "a:1:2,:"),
    "vector": pieces("array(3.0F, 4.0F); array(0.0F, 0.0F); array(0.1F, -2.5F); array(1.0F); array(1.0F, NULL)"),
    "degree": pieces("1.0F; 2.0F; float('inf')"),
    "unit": words("year YYYY quarter month MM week day hour minute second millisecond microsecond dow doy x"),
    "weekday": words("Mon tu SUNDAY x"),
    "zone": words("UTC Asia/Seoul America/Los_Angeles +05:30 PST Europe/London Nowhere"),
    "pattern": strings(
        *("yyyy-MM-dd", "dd/MM/yyyy", "yyyy-MM-dd HH:mm:ss.SSS", "y-M-d", "EEE, d MMM yy", "EEEE MMMM", "h:mm a"),
        *("D Q", "yyyy-MM-dd'T'HH:mm:ssXXX", "yyyy", "G z", "YYYY"),
    ),
    "json": JSON,
    "variant": [f"try_parse_json({text})" for text in JSON],
    "path": words("$ $.a $.b.c $.a[1] $[0] $[*].a $['a'] a"),
    "schema": strings("a INT, b STRING", "a ARRAY<STRING>", "a DOUBLE, b DATE", "a DECIMAL(5,1), b BOOLEAN"),
    "csv": strings("1,x", "1", "", '1,"a,b"', "x,2024-02-29", "1.55,true,3", " 1 , 한"),
    "xml": strings("<r><a>1</a><b>x</b></r>", '<r k="2"><a>1.5</a><a>한</a></r>', "<r/>"),
    "xpath": words("r/a r/a/text() r/@k count(r/a) //b/text()"),
    "mapper": pieces("x -> x; x -> x + 1; x -> array(x); x -> x IS NULL; (x, i) -> i; x -> concat(x, '!')"),
    "test": pieces("x -> x > 1; x -> x IS NULL; x -> true; x -> 6 / x > 2"),
    "merger": pieces("(x, y) -> x + y; (x, y) -> coalesce(y, x); (x, y) -> x; (x, y) -> y > 1; (x, y) -> struct(x, y)"),
    "comparator": pieces("(x, y) -> if(x < y, 1, if(x > y, -1, 0)); (x, y) -> 0"),
    "zipper": pieces("(k, x, y) -> x + y; (k, x, y) -> coalesce(x, y)"),
    "target": pieces(
        """BOOLEAN; TINYINT; SMALLINT; INT; BIGINT; FLOAT; DOUBLE; DECIMAL(7,2); DECIMAL(38,18); DECIMAL(3,0); STRING;
        STRING; BINARY; DATE; TIMESTAMP; TIMESTAMP_NTZ; INTERVAL YEAR; INTERVAL DAY; INTERVAL HOUR TO SECOND; VARIANT"""
    ),
    "nested_target": pieces(
        """STRING; ARRAY<STRING>; ARRAY<TINYINT>; ARRAY<DOUBLE>; MAP<STRING,STRING>; STRUCT<x:BIGINT,y:INT>;
        ARRAY<ARRAY<BIGINT>>"""
    ),
}

POOLS = {**TYPES, **NESTED, **SPECIAL}

# Each use of one of these picks a pool. Written in capitals, all uses in a call share the pick.
CHOICES = {
    "integral": ["tinyint", "smallint", "int", "int", "bigint"],
    "number": ["tinyint", "int", "int", "bigint", "float", "double", "double", "decimal", "decimal", "wide", "huge"],
    "instant": ["date", "timestamp", "timestamp", "ntz", "moment"],
    "interval": ["months", "duration"],
    "array": ["ints", "ints", "texts", "doubles", "lists", "structs"],
    "nested": list(NESTED),
    "flat": list(TYPES),
    "any": [*TYPES, *NESTED],
}

# The pool of the elements of the call's `ARRAY`.
ELEMENTS = {"ints": "small", "texts": "part", "doubles": "double", "lists": "ints", "structs": "struct"}
