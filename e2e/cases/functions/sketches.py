"""Sketches and bitmaps give Spark's estimates, bytes, types and errors."""

spark.range(0, 20000, 1, 2).selectExpr(
    "id", "CAST(id % 300 AS INT) AS i", "nullif(concat('키', id % 50), '키7') AS s", "id % 9 / 2 AS d", "id % 2 AS g"
).createOrReplaceTempView("t")
spark.sql("SELECT * FROM t WHERE id < 6").createOrReplaceTempView("few")
spark.sql("SELECT * FROM t WHERE id < 0").createOrReplaceTempView("none")
spark.sql(
    """SELECT hll_sketch_agg(id) h, hll_sketch_agg(i, 10) h10, theta_sketch_agg(id) a, theta_sketch_agg(id + 3) b,
    tuple_sketch_agg_double(id, d) td, tuple_sketch_agg_double(id + 3, 9D) ud, tuple_sketch_agg_integer(id, i) ti,
    kll_sketch_agg_bigint(id) kb, kll_sketch_agg_double(d) kd, kll_sketch_agg_float(float(d), 8) kf FROM few"""
).createOrReplaceTempView("k")
for query in [
    "hll_sketch_estimate(hll_sketch_agg(id)), hll_sketch_estimate(hll_sketch_agg(i, 4)) FROM t",
    "hll_sketch_estimate(hll_sketch_agg(s)), hll_sketch_estimate(hll_sketch_agg(binary(s))) FROM t",
    "hll_sketch_estimate(hll_union_agg(h)) FROM (SELECT hll_sketch_agg(id) h FROM t GROUP BY g)",
    "hll_sketch_estimate(hll_sketch_agg(id)), hex(theta_sketch_agg(id)), hex(kll_sketch_agg_bigint(id)) FROM none",
    "hll_sketch_estimate(hll_union_agg(binary(s))), hex(theta_union_agg(binary(s))), hex(kll_merge_agg_bigint(binary(s))) FROM none",
    "hex(theta_intersection_agg(binary(s))) FROM none",
    "hll_sketch_estimate(hll_union(h, h10, true)) FROM k",
    "hll_union(h, h10) FROM k",
    "hll_sketch_estimate(X'01') FROM k",
    "hll_sketch_agg(id, 3) FROM few",
    "hll_sketch_agg(array(id)) FROM few",
    "theta_sketch_estimate(theta_sketch_agg(id)), theta_sketch_estimate(theta_sketch_agg(s, 4)) FROM t",
    "hex(theta_sketch_agg(d)), hex(theta_sketch_agg(s)), hex(theta_sketch_agg(array(i, 1))) FROM few",
    "hex(theta_union(a, b)), hex(theta_intersection(a, b)), hex(theta_difference(a, b)) FROM k",
    "theta_sketch_estimate(theta_intersection_agg(a)) FROM (SELECT theta_sketch_agg(s) a FROM t GROUP BY id % 3)",
    "theta_sketch_estimate(X'01') FROM k",
    "theta_sketch_agg(id, 30) FROM few",
    "tuple_sketch_estimate_double(td), tuple_sketch_theta_double(td), tuple_sketch_summary_integer(ti) FROM k",
    "tuple_sketch_summary_double(td, 'min'), tuple_sketch_summary_double(td, 'max'), "
    "tuple_sketch_summary_double(td, 'alwaysone') FROM k",
    "tuple_sketch_summary_double(tuple_union_double(td, ud, 12, 'max')), "
    "tuple_sketch_summary_double(tuple_intersection_double(td, ud)), "
    "tuple_sketch_summary_double(tuple_difference_double(td, ud)) FROM k",
    "tuple_sketch_summary_double(tuple_union_theta_double(td, b)), "
    "tuple_sketch_summary_double(tuple_intersection_theta_double(td, b, 'min')), "
    "tuple_sketch_summary_integer(tuple_difference_theta_integer(ti, b)) FROM k",
    "tuple_sketch_summary_integer(tuple_union_theta_integer(ti, b, 12, 'max')), "
    "tuple_sketch_summary_integer(tuple_union_theta_integer(ti, b, 12, 'alwaysone')) FROM k",
    "tuple_sketch_summary_integer(tuple_sketch_agg_integer(s, i, 12, 'min')), "
    "tuple_sketch_summary_double(tuple_sketch_agg_double(i, d, 12, 'alwaysone')) FROM t",
    "tuple_sketch_summary_double(tuple_sketch_agg_double(i, d), 'min') FROM none",
    "tuple_sketch_summary_double(td, 'mean') FROM k",
    "tuple_sketch_estimate_double(X'01') FROM k",
    "kll_sketch_get_n_bigint(kb), kll_sketch_get_quantile_bigint(kb, array(0.0, 0.5, 1.0)) FROM k",
    "kll_sketch_get_rank_double(kd, array(0.5D, 9D)), kll_sketch_get_quantile_float(kf, 0.9) FROM k",
    "kll_sketch_get_n_double(kll_sketch_merge_double(kd, kd)), kll_sketch_get_rank_float(kf, 1F) FROM k",
    "kll_sketch_to_string_double(kd) RLIKE 'Retained Items +: 6' FROM k",
    "kll_sketch_get_quantile_bigint(kb, 1.5) FROM k",
    "kll_sketch_get_quantile_bigint(kll_sketch_agg_bigint(id), 0.5) FROM none",
    "kll_sketch_get_n_bigint(X'01') FROM k",
    "kll_sketch_agg_bigint(id, 4) FROM few",
    "kll_sketch_agg_bigint(d) FROM few",
    "hex(count_min_sketch(s, 0.5D, 0.8D, 1)), hex(count_min_sketch(i, 0.5D, 0.8D, 7L)) FROM t",
    "bitmap_bucket_number(v), bitmap_bit_position(v) FROM VALUES (0), (1), (32768), (32769), (-1), (-32768) t(v)",
    "bitmap_count(bitmap_construct_agg(bitmap_bit_position(id))), length(bitmap_or_agg(X'0F')) FROM t",
    "bitmap_count(bitmap_and_agg(binary(s))), bitmap_count(bitmap_or_agg(binary(s))) FROM none",
    "bitmap_construct_agg(id - 1) FROM few",
]:
    try:
        df = spark.sql(f"SELECT {query}")
        print([(f.name, f.dataType.simpleString(), f.nullable) for f in df.schema], [tuple(r) for r in df.collect()])
    except Exception as error:
        print(query, type(error).__name__, error.getCondition())
