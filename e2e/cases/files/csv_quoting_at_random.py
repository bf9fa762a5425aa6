"""Seeded jumbles of quotes, escapes and spaces, read and written with several dialects."""

import random
import tempfile
from pathlib import Path

from pyspark.sql import functions as F

chance = random.Random(7)
texts = sorted({"".join(chance.choices('a"""\\, ', k=chance.randint(1, 7))) for _ in range(60)})
# After a stray quote, a backslash is a known difference.
texts = [text for text in texts if '"\\' not in text and '" ' not in text and text.strip()]
folder = Path(tempfile.mkdtemp())
(folder / "lines.csv").write_text("".join(f"{n},{text}\n" for n, text in enumerate(texts)))

dialects = [
    {},
    {"escape": '"'},
    {"ignoreLeadingWhiteSpace": True, "ignoreTrailingWhiteSpace": True, "nullValue": "x"},
    {"unescapedQuoteHandling": "STOP_AT_CLOSING_QUOTE"},
    {"unescapedQuoteHandling": "SKIP_VALUE"},
    {"quote": ""},
]
for number, options in enumerate(dialects):
    for row in spark.read.csv(str(folder / "lines.csv"), "n int, a string, b string", **options).collect():
        print(number, f"<{texts[row.n]}>", "".join("-" if cell is None else f"<{cell}>" for cell in row[1:]))

df = spark.createDataFrame([(text,) for text in [*texts[::4], "", None, "#a", "a\nb", "a\tb"]], "a string")
dialects = [
    {"sep": ","},
    {"escape": '"'},
    {"quoteAll": "true"},
    {"escapeQuotes": "false"},
    {"ignoreLeadingWhiteSpace": "false"},
    {"emptyValue": "E", "nullValue": "N"},
    {"quoteAll": "true", "nullValue": "N", "emptyValue": ""},
    {"quote": "'"},
    {"quote": ""},
]
for row in df.select("a", *[F.to_csv(F.struct("a", "a"), options) for options in dialects]).collect():
    for number, text in enumerate(row[1:]):
        print("write", number, repr(row[0]), repr(text))
