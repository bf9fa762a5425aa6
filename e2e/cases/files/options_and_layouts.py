"""Rarer options, odd records, partition folders and Parquet schemas."""

import datetime as dt
import gzip
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

folder = Path(tempfile.mkdtemp())


def attempt(name, f):
    try:
        r = f()
        if hasattr(r, "dtypes"):
            r = (r.dtypes, sorted(map(tuple, r.collect()), key=repr))
    except PySparkException as e:
        r = (type(e).__name__, e.getCondition())
    print(name, "=>", r)


def save(name, content):
    p = folder / name
    p.parent.mkdir(parents=True, exist_ok=True)
    p.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(p)


def written(df, fmt, **o):
    df.coalesce(1).write.mode("overwrite").save(str(folder / "o"), fmt, **o)
    return [p.read_bytes() for p in (folder / "o").glob("part*")]


df = spark.sql("select * from values (1,'a',array(1)),(2,null,null) t(i,s,a)")
attempt("xmlw", lambda: written(df, "xml", rowTag="r"))
attempt("xmlr", lambda: spark.read.xml(str(folder / "o"), rowTag="r"))
attempt("xml notag", lambda: spark.read.xml(str(folder / "o")))
attempt("empty csv", lambda: written(df.drop("a").limit(0), "csv", header=True))
attempt("empty json", lambda: written(df.limit(0), "json"))
attempt("null line", lambda: written(df.select("s"), "csv"))
attempt("text", lambda: written(df.select("s"), "text", lineSep="|"))
attempt("utf16", lambda: written(df.drop("a"), "csv", encoding="UTF-16", lineSep="\r\n", header=True))
attempt("json16", lambda: written(df.drop("a"), "json", encoding="UTF-16LE", lineSep="\n"))
c = save("c.csv", '# c\na,b\n#x\n1, \na,b\n2,"x\n')
attempt("comment", lambda: spark.read.csv(c, header=True, comment="#", inferSchema=True))
attempt("comment ml", lambda: spark.read.csv(c, header=True, comment="#", multiLine=True))
attempt("nocomment ml", lambda: spark.read.csv(c, multiLine=True))
c = save("m.csv", 'a,b\r\n"x\r\ny",1\r\n  \r\n\r\nz\r\n')
attempt("crlf ml", lambda: spark.read.csv(c, header=True, multiLine=True, inferSchema=True))
attempt("corrupt ml", lambda: spark.read.csv(c, "a string,b int,_corrupt_record string", multiLine=True))
attempt("linesep", lambda: spark.read.csv(save("l.csv", "a||b;c||d\ne;"), sep="||", lineSep=";"))
attempt(
    "mix",
    lambda: spark.read.csv(
        save(
            "x.csv",
            "2024-01-01,1,true,1,1.5,2024-01-01 01:00:00,9999999999999999999999\n2024-01-01 01:02:03,2024-01-01,1,99999999999999999999,x,2024-01-01,1.5\n",
        ),
        inferSchema=True,
    ),
)
attempt(
    "tsfmt",
    lambda: spark.read.csv(
        save("y.csv", "01/02/2024 10:00,2024-01-01 10:00:00,2024-01-01\n"),
        inferSchema=True,
        timestampFormat="dd/MM/yyyy HH:mm",
    ),
)
attempt(
    "sample",
    lambda: (
        spark.read.csv(
            save("s.csv", "".join(",".join("x" if r == c else "1" for c in range(12)) + "\n" for r in range(12))),
            inferSchema=True,
            samplingRatio=0.5,
        ).dtypes
    ),
)
attempt(
    "sample h", lambda: spark.read.csv(str(folder / "s.csv"), header=True, inferSchema=True, samplingRatio=0.5).dtypes
)
attempt(
    "sample json",
    lambda: spark.read.json(save("s.json", "".join('{"c%d":1}\n' % i for i in range(12))), samplingRatio=0.5).columns,
)
attempt(
    "filter corrupt",
    lambda: (
        spark.read.csv(save("f2.csv", "1,x\n2,3\n4\n"), "a int,b int,_corrupt_record string")
        .where("_corrupt_record is not null")
        .select("a")
    ),
)
j = save("j.json", '[{"a":1},{"a":"x"}]\n[]\n[1]\nnull\n5\n{"a":2} {"a":3}\n{"a":{"b" : 1.50}}\n  \n[{"a":7},null]\n')
attempt("json roots", lambda: spark.read.json(j))
attempt("json int", lambda: spark.read.json(j, "a int,_corrupt_record string"))
attempt("json drop", lambda: spark.read.json(j, "a int", mode="DROPMALFORMED"))
attempt("json count", lambda: spark.read.json(j, "a int").count())
attempt("json dup", lambda: spark.read.json(save("k.json", '{"a":1,"A":2}')))
attempt(
    "json opts",
    lambda: spark.read.json(
        save("n.json", '{"a":null,"b":[],"c":1,"d":{"e":null}}'), dropFieldIfAllNull=True, primitivesAsString=True
    ),
)
attempt(
    "json bad ml",
    lambda: spark.read.json(save("b.json", '[{"a":1},\n{"a":'), "a int,_corrupt_record string", multiLine=True),
)
attempt("json bom", lambda: spark.read.json(save("bom.json", '\ufeff{"a":1}'), multiLine=True))
attempt("json16r", lambda: spark.read.json(save("u.json", '{"a":"é"}'.encode("utf-16")), multiLine=True))
attempt(
    "single variant",
    lambda: (
        spark.read.option("singleVariantColumn", "v").json(save("v.json", '{"a":1}\n[2]\n')).selectExpr("to_json(v) j")
    ),
)
attempt("badgz", lambda: spark.read.csv(save("z.csv.gz", "a,b")))
attempt("cutgz", lambda: spark.read.text(save("z2.gz", gzip.compress(b"a\nb\n")[:-9])))
for k in ["a=1/b=2024-01-01", "a=2.5/b=2024-01-02 01%3A00%3A00"]:
    save(f"p/{k}/f.csv", "1\n")
attempt("part", lambda: spark.read.csv(str(folder / "p")))
attempt("part schema", lambda: spark.read.csv(str(folder / "p"), "a string,x int"))
attempt("part base", lambda: spark.read.option("basePath", str(folder / "p")).csv(str(folder / "p/a=1")))
attempt("part glob", lambda: spark.read.csv(str(folder / "p/*")))
attempt("part bad", lambda: spark.read.csv(str(folder / "p"), "b int,x int"))
save("p/x.csv", "9\n")
attempt("part+file", lambda: spark.read.csv(str(folder / "p")))
save("p/c=1/f.csv", "1\n")
attempt("conflict", lambda: spark.read.csv(str(folder / "p")))
save("q/a=1/f.json", '{"a":5,"b":1}')
attempt("overlap", lambda: spark.read.json(str(folder / "q")))
save("r/x/f.csv", "1")
attempt("nested only", lambda: spark.read.csv(str(folder / "r")))
attempt("hidden", lambda: spark.read.csv(save("_h.csv", "1")))


def save_parquet(n, **c):
    (folder / n).parent.mkdir(exist_ok=True)
    pq.write_table(pa.table(c), folder / n, row_group_size=2, use_deprecated_int96_timestamps="t" in c)
    return str(folder / n)


save_parquet("m/1.parquet", a=[1], s=[{"x": 1}])
save_parquet("m/2.parquet", b=["x"], s=[{"y": 2.5}])
attempt("merge", lambda: spark.read.parquet(str(folder / "m"), mergeSchema=True))
attempt("nomerge", lambda: spark.read.parquet(str(folder / "m")))
attempt("nested", lambda: spark.read.parquet(str(folder / "m"), mergeSchema=True).select("s.y"))
save_parquet("m/3.parquet", a=["x"])
attempt("merge bad", lambda: spark.read.parquet(str(folder / "m"), mergeSchema=True))
attempt("mismatch", lambda: spark.read.parquet(str(folder / "m")))
attempt(
    "int96",
    lambda: spark.read.parquet(
        save_parquet("t.parquet", t=[dt.datetime(1500, 1, 1, 1)], l=[[dt.datetime(2020, 1, 1)]])
    ),
)
g = save_parquet("g.parquet", a=[1, 2, 3, 4, None, None], f=[1.0, float("nan"), 2.0, 3.0, -0.0, 0.0], s=list("abcdef"))
for c in ["a>2", "a is null", "f=0", 's like "c%"', "a<=>null", "a in (1,9)", "not a=1"]:
    attempt(c, lambda c=c: spark.read.parquet(g).where(c).select("s", "_metadata.row_index"))
a = spark.sql(
    "select interval '1-2' year to month y, interval 1 hour h, array(struct(1 a,map('k',null) m)) n, 1.5 d, timestamp_ntz'2024-01-01 00:00:00' z, parse_json('[1]') v, null u, x'00' b"
)
attempt(
    "roundtrip",
    lambda: (
        a.write.parquet(str(folder / "rt")),
        spark.read.parquet(str(folder / "rt")).select(F.to_json(F.struct("*"))).collect(),
        spark.read.parquet(str(folder / "rt")).schema.simpleString(),
    ),
)
for z in ["bzip2", "deflate", "lz4", "snappy"]:
    attempt(z, lambda z=z: written(df, "json", compression=z) and spark.read.json(str(folder / "o")))
attempt("read df", lambda: spark.read.json(spark.createDataFrame([('{"a":1}',), ("x",)], "v string")))
