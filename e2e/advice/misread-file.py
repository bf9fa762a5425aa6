def save(name, text, encoding="utf-8"):
    with open(name, "w", encoding=encoding) as file:
        file.write(text)
    return name


TABLE = "id,city,price\n1,서울,10\n2,부산,20\n3,대구,30\n4,인천,40\n"
clean = save("clean.csv", TABLE)
semicolons = save("semicolons.csv", TABLE.replace(",", ";").replace("0\n", ",5\n"))
tabs = save("tabs.csv", TABLE.replace(",", "\t"))
korean = save("korean.csv", TABLE, "cp949")
latin = save("latin.csv", "id,city\n1,Besançon\n2,Köln\n", "latin-1")
titled = save("titled.csv", "Sales by city\n\n" + TABLE)
padded = save("padded.csv", "Sales by city,,\n" + TABLE)
document = save("document.json", '[\n  {\n    "id": 1\n  }\n]\n')

spark.read.csv(semicolons, header=True).show()  # advice
spark.read.csv(tabs, header=True).show()  # advice
spark.read.csv(korean, header=True).show()  # advice
spark.read.csv(latin, header=True).show()  # advice
spark.read.csv(titled, header=True).show()  # advice
spark.read.csv(padded, header=True).show()  # advice
spark.read.csv(clean).show()  # advice
spark.read.json(document).printSchema()  # advice

spark.read.csv(clean, header=True).show()
spark.read.csv(semicolons, header=True, sep=";").show()
spark.read.csv(latin, header=True, encoding="ISO-8859-1").show()
spark.read.csv(save("commented.csv", "# Sales\n" + TABLE), header=True, comment="#").show()
spark.read.csv(save("names.csv", "name\nKim\nLee; Park\nChoi\n"), header=True).show()
spark.read.csv(save("tags.csv", "id,tags\n1,a;b\n2,c;d\n3,e;f\n"), header=True).show()
spark.read.csv(save("numbers.csv", "1,2\n3,4\n5,6\n")).show()
spark.read.text(semicolons).show()
spark.read.json(document, multiLine=True).show()
