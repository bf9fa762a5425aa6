"""Expressions from the differential test: untyped nulls, odd types, extremes and malformed text."""

import logging

logging.disable(logging.ERROR)

QUERIES = [
    (False, "SELECT (TIMESTAMP '1582-10-10 12:00:00' - c0_0) FROM VALUES (0, '2024-02-29T01:02:03Z'), (1, '29/02/2024') AS t(n, c0_0)"),
    (False, "SELECT ('a' div 300S) FROM VALUES (0), (1) AS t(n)"),
    (False, "SELECT array_join(c0_0, c1_0, c2_0) FROM VALUES (0, slice(array('a'), 2, 0), CAST('Infinity' AS DOUBLE), ','), (1, array('a', 'b'), 1.0E-7D, ' ') AS t(n, c0_0, c1_0, c2_0)"),
    (False, "SELECT contains(c0_0, c1_0) FROM VALUES (0, X'616263', X'7F2001'), (1, X'61', X'') AS t(n, c0_0, c1_0)"),
    (False, "SELECT decode(c0_0, 0.1F, NULL) FROM VALUES (0, 0.1F), (1, CAST('-0.0' AS FLOAT)) AS t(n, c0_0)"),
    (False, "SELECT element_at(c0_0, NULL) FROM VALUES (0, slice(array(1), 2, 0)), (1, array(-1, 2147483647, 2)) AS t(n, c0_0)"),
    (False, "SELECT endswith(X'00', c0_0) FROM VALUES (0, X'7F2001'), (1, X'61') AS t(n, c0_0)"),
    (False, "SELECT equal_null('line\\nbreak\\n', INTERVAL '178956970-7' YEAR TO MONTH) FROM VALUES (0), (1) AS t(n)"),
    (False, "SELECT if(NULL, true, CAST('-0.000000000000000001' AS DECIMAL(38,18))) FROM VALUES (0), (1) AS t(n)"),
    (False, "SELECT least(c0_0, c1_0) FROM VALUES (0, NULL, -2.5F), (1, 9007199254740993L, CAST('Infinity' AS FLOAT)) AS t(n, c0_0, c1_0)"),
    (False, "SELECT map_contains_key(map('한', NULL, 'a', 3), 'b') FROM VALUES (0), (1) AS t(n)"),
    (False, "SELECT negative(2) FROM VALUES (0), (1) AS t(n)"),
    (False, "SELECT slice(NULL, 3, 40) FROM VALUES (0), (1) AS t(n)"),
    (False, "SELECT sort_array(NULL, false) FROM VALUES (0), (1) AS t(n)"),
    (False, "SELECT startswith(c0_0, X'7F2001') FROM VALUES (0, X'61'), (1, X'') AS t(n, c0_0)"),
    (False, "SELECT to_char(NULL, 'D Q') FROM VALUES (0), (1) AS t(n)"),
    (False, "SELECT to_varchar(c0_0, '99999MI') FROM VALUES (0, 1.0E-10F), (1, CAST('Infinity' AS FLOAT)) AS t(n, c0_0)"),
    (False, "SELECT try_make_timestamp(c0_0, 2, NULL, c1_0, 30, c2_0, c3_0) FROM VALUES (0, NULL, 2, CAST('2.5' AS DECIMAL(7,2)), 'UTC'), (1, 5L, 5, NULL, '+05:30') AS t(n, c0_0, c1_0, c2_0, c3_0)"),
    (False, "SELECT try_to_date('2024-02-29 13:45:30+09:00', c0_0) FROM VALUES (0, 'EEEE MMMM'), (1, 'h:mm a') AS t(n, c0_0)"),
    (False, "SELECT variant_get(NULL, false, 'string') FROM VALUES (0), (1) AS t(n)"),
    (False, "SELECT vector_cosine_similarity(c0_0, NULL) FROM VALUES (0, NULL), (1, array(0.0F, 0.0F)) AS t(n, c0_0)"),
    (False, "SELECT vector_inner_product(NULL, array(0.0F, 0.0F)) FROM VALUES (0), (1) AS t(n)"),
    (False, "SELECT vector_normalize(c0_0) FROM VALUES (0, array(0.1F, -2.5F)), (1, array(0.0F, 0.0F)) AS t(n, c0_0)"),
    (True, "SELECT (c0_0 + c1_0) FROM VALUES (0, named_struct('a', 1, 'b', ''), INTERVAL '0 00:00:00' DAY TO SECOND), (1, named_struct('a', 1, 'b', ''), INTERVAL '1 02:03:04.5' DAY TO SECOND) AS t(n, c0_0, c1_0)"),
    (True, "SELECT (NULL / CAST('0' AS DECIMAL(38,18))) FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT (c0_0 || c1_0) FROM VALUES (0, map('', 0), array(array(1), NULL)), (1, NULL, NULL) AS t(n, c0_0, c1_0)"),
    (True, "SELECT CASE WHEN c0_0 THEN c1_0 ELSE c2_0 END FROM VALUES (0, TIMESTAMP_NTZ '2021-01-31 06:07:08', INTERVAL '0-0' YEAR TO MONTH, 1234567.891D), (1, TIMESTAMP_NTZ '2021-01-31 06:07:08', INTERVAL '0-0' YEAR TO MONTH, 1.0D) AS t(n, c0_0, c1_0, c2_0)"),
    (True, "SELECT CAST('2147483648' AS FLOAT) FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT array_except(c0_0, c1_0) FROM VALUES (0, array(array(1, 2), array(3)), array(array(2, NULL), array(2, NULL))), (1, array(array(1, 2), array(3)), array(array(1, 2), array(3))) AS t(n, c0_0, c1_0)"),
    (True, "SELECT array_insert(NULL, 1, 0.1D) FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT array_max(NULL) FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT array_remove(c0_0, c1_0) FROM VALUES (0, array(-1, 2147483647, 2), 0.1F), (1, array(1, 2, 3), CAST('-0.0' AS FLOAT)) AS t(n, c0_0, c1_0)"),
    (True, "SELECT arrays_zip(NULL, slice(array('a'), 2, 0)) FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT float(c0_0) FROM VALUES (0, TIMESTAMP '1970-01-01 00:00:00'), (1, TIMESTAMP '1582-10-10 12:00:00') AS t(n, c0_0)"),
    (True, "SELECT format_number(c0_0, c1_0) FROM VALUES (0, CAST('3.141592653589793238' AS DECIMAL(38,18)), -2.5F), (1, CAST('0' AS DECIMAL(38,18)), 3.4E38F) AS t(n, c0_0, c1_0)"),
    (True, "SELECT from_unixtime(-9223372036854775808L, 'YYYY') FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT hmac(c0_0, c1_0, 'SHA-1') FROM VALUES (0, '', '  pad  '), (1, 'NaN', '한글') AS t(n, c0_0, c1_0)"),
    (True, "SELECT make_date(c0_0, 0, c1_0) FROM VALUES (0, 1, -2), (1, 1, 12) AS t(n, c0_0, c1_0)"),
    (True, "SELECT map_from_arrays(array(1.5D, double('NaN'), 0.0D, double('-0.0')), NULL) FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT map_keys(NULL) FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT map_values(NULL) FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT parse_url(c0_0, 'QUERY', 'x') FROM VALUES (0, INTERVAL '-0 00:00:00.000001' DAY TO SECOND), (1, INTERVAL '1 00:00:00' DAY TO SECOND) AS t(n, c0_0)"),
    (True, "SELECT reduce(array(3, NULL, 1, 3), 12, (x, y) -> x, x -> x IS NULL) FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT str_to_map('a', c0_0, CAST('-0.0' AS FLOAT)) FROM VALUES (0, '글'), (1, NULL) AS t(n, c0_0)"),
    (True, "SELECT timestamp_seconds(c0_0) FROM VALUES (0, CAST('99999999999999999999.5' AS DECIMAL(38,18))), (1, CAST('99999999999999999999.5' AS DECIMAL(38,18))) AS t(n, c0_0)"),
    (True, "SELECT to_csv(NULL) FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT to_unix_timestamp(c0_0, c1_0) FROM VALUES (0, TIMESTAMP_NTZ '1969-12-31 23:59:59.999999', 'yyyy-MM-dd HH:mm:ss.SSS'), (1, TIMESTAMP_NTZ '9999-12-31 23:59:59.999999', NULL) AS t(n, c0_0, c1_0)"),
    (True, "SELECT try_add(c0_0, c1_0) FROM VALUES (0, CAST('NaN' AS DOUBLE), INTERVAL '1 02:03:04.5' DAY TO SECOND), (1, CAST('NaN' AS DOUBLE), NULL) AS t(n, c0_0, c1_0)"),
    (True, "SELECT try_aes_decrypt(X'', '0123456789abcdef', 'ECB') FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT try_element_at(NULL, 1) FROM VALUES (0), (1) AS t(n)"),
    (True, "SELECT try_multiply(c0_0, c1_0) FROM VALUES (0, '한글', CAST('-10' AS DECIMAL(38,0))), (1, NULL, CAST('-10' AS DECIMAL(38,0))) AS t(n, c0_0, c1_0)"),
    (True, "SELECT try_variant_get(c0_0, c1_0) FROM VALUES (0, try_parse_json('{}'), INTERVAL '1 00:00:00' DAY TO SECOND), (1, try_parse_json('[1,2,3]'), INTERVAL '1 02:03:04.5' DAY TO SECOND) AS t(n, c0_0, c1_0)"),
    (True, "SELECT array_sort(NULL) FROM VALUES (0), (1) AS t(n)"),
]

for number, (ansi, query) in enumerate(QUERIES):
    spark.conf.set("spark.sql.ansi.enabled", ansi)
    try:
        frame = spark.sql(query)
        field = frame.schema.fields[0]
        values = [row[0] for row in frame.toDF("x").selectExpr("CAST(x AS STRING)").collect()]
        print(number, field.name, field.dataType.simpleString(), field.nullable, values)
    except Exception as error:
        print(number, error.getCondition())
