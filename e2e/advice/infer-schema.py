with open("large.csv", "w") as file:
    file.write("id,text\n" + "".join(f"{n},{'x' * 100}\n" for n in range(12_000)))
with open("large.json", "w") as file:
    file.write("".join(f'{{"id": {n}, "text": "{"x" * 100}"}}\n' for n in range(12_000)))
with open("small.csv", "w") as file:
    file.write("id,text\n1,a\n")

spark.read.csv("large.csv", header=True, inferSchema=True).count()  # advice
spark.read.format("csv").option("header", True).option("inferSchema", "true").load("large.csv").count()  # advice
spark.read.json("large.json").count()  # advice

spark.read.csv("small.csv", header=True, inferSchema=True).count()
spark.read.csv("large.csv", header=True).count()
spark.read.csv("large.csv", header=True, schema="id int, text string", inferSchema=True).count()
spark.read.schema("id long, text string").json("large.json").count()
