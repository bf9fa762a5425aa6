"""Each aggregate's column name, type, nullability and value, or its error."""

import logging

from pyspark.errors import PySparkException

logging.disable()
df = spark.sql("""
    SELECT * FROM VALUES
      (1, 2.5D, 'a', 1.25, true, INTERVAL 1 DAY, DATE'2020-01-01', 1.5F, array(1, 2), INTERVAL 1 MONTH),
      (2, 3.5D, 'b', 2.50, false, INTERVAL 2 DAY, DATE'2020-01-02', 2F, array(2, NULL, 3), INTERVAL 2 MONTH),
      (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
      (7, -0.1D, 'b', 9.99, true, INTERVAL 4 DAY, DATE'2021-03-04', 0.1F, array(), INTERVAL 8 MONTH)
    t(i, d, s, m, b, iv, dt, f, ar, ym)
""")
CALLS = """
any(b); every(b); any_value(i); first(i) IGNORE NULLS; last_value(i, true); approx_count_distinct(i, 0.1)
approx_percentile(i, 0.5); percentile_approx(dt, array(0.5, 1), 10); percentile_approx(m, 0.9); array_agg(i)
collect_list(i) RESPECT NULLS; collect_set(i); collect_set(s); collect_set(d); collect_set(dt); collect_set(b)
collect_set(i) RESPECT NULLS; collect_union(ar); collect_union(ar) RESPECT NULLS; collect_set(map(1, 1))
mean(m); avg(iv); avg(ym); avg(NULL); sum(NULL); sum(f); sum(b); sum(iv); sum(ym); try_sum(m); try_avg(i)
bit_and(i); bit_or(i); bit_xor(i); count(*); count(); count(i, d); count_if(b); count(DISTINCT s, b)
sum(DISTINCT i); sum(10 DIV (i - 1)) FILTER (WHERE i > 1); histogram_numeric(i, 2); histogram_numeric(d, 2)
listagg(s); listagg(s, ','); listagg(DISTINCT s, ',') WITHIN GROUP (ORDER BY s DESC); listagg(s, s)
string_agg(i) WITHIN GROUP (ORDER BY d); listagg(DISTINCT s) WITHIN GROUP (ORDER BY d); listagg(binary(s), x'2C')
max_by(s, i); max_by(i, s); min_by(i, b); max_by(s, i, 2); min_by(s, i, 0); max(map(1, 1)); max(ar); min(s); max(b)
max(dt); min(f); max(m); max(NULL); median(i); median(m); median(iv); mode(s); mode(i, true)
mode() WITHIN GROUP (ORDER BY i); mode() WITHIN GROUP (ORDER BY i DESC); percentile(i, 0.3); percentile(i, 2)
percentile(m, array(0.5, 0.9), 2); percentile(iv, 0.7); percentile(d, 0.5, i); percentile(d, 0.5, -1)
percentile_cont(0.3) WITHIN GROUP (ORDER BY i DESC); percentile_disc(0.5) WITHIN GROUP (ORDER BY i)
percentile_cont(0.5); percentile_disc(array(0, 0.4)) WITHIN GROUP (ORDER BY m DESC); corr(i, d); corr(i, 1)
covar_pop(i, d); covar_samp(i, d); regr_count(i, d); regr_avgx(m, m); regr_avgy(i, d); regr_r2(i, d); regr_r2(1, d)
regr_r2(i, 1); regr_slope(i, d); regr_intercept(i, d); regr_sxx(i, d); regr_syy(i, d); regr_sxy(i, d); std(i)
variance(d); stddev_pop(m); var_pop(i); skewness(d); kurtosis(d); skewness(1); vector_sum(array(f, 1F))
vector_avg(array(f, 1F)); sum(9223372036854775807); try_sum(9223372036854775807); avg(9223372036854775807)
sum(99999999999999999999999999999999999999); try_sum(99999999999999999999999999999999999999)
avg(9999999999999999999999999999999999999); sum(INTERVAL '170000000' YEAR); avg(CAST(m AS DECIMAL(38, 36)))
avg(99999999999999999999999999999999999999); regr_syy(d * 1e307, i); median(-0.0D); string_agg(s)
"""
for source in [df, df.where("i > 100")]:
    for call in CALLS.strip().replace("\n", ";").split(";"):
        try:
            result = source.selectExpr(call)
            field = result.schema[0]
            text = result.toDF("x").selectExpr("CAST(x AS STRING)").first()[0]
            print(field.name, *([field.dataType.json(), field.nullable] if source is df else []), text, sep=" | ")
        except PySparkException as error:
            print(call.strip(), error.getCondition(), sep=" | ")
