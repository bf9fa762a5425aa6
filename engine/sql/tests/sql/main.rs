use kindling_sql::{Arguments, parse_expression, parse_statement};
use kindling_types::{DataType, Error, parse_identifier};
use rand::prelude::*;

const STATEMENTS: [&str; 10] = [
    "WITH a(x) AS (SELECT 1Y, -2.5e3D, 'it\\'s' r'\\d', X'4F') SELECT DISTINCT * EXCEPT (b) FROM a t LEFT JOIN u USING (k) LIMIT 3",
    "SELECT /*+ BROADCAST(t) */ sum(x) FILTER (WHERE x NOT IN (1, 2)) OVER (PARTITION BY k ORDER BY y DESC ROWS 2 PRECEDING) FROM t",
    "SELECT CASE WHEN a BETWEEN 1 AND 2 THEN CAST(b AS MAP<STRING, ARRAY<INT>>) END, v:a[0].b::int, transform(xs, (x, i) -> x) FROM t",
    "FROM t |> WHERE a LIKE ANY ('%', '\\uD83D') |> AGGREGATE count(*) GROUP BY `이름` |> ORDER BY 1",
    "SELECT * FROM t PIVOT (sum(a) FOR b IN (1 one)) UNPIVOT (v FOR k IN (a)) LATERAL VIEW OUTER explode(x) e AS y",
    "SELECT INTERVAL '1-2' YEAR TO MONTH, INTERVAL -1 DAY 2 HOURS, DATE'2024-01-01' FROM VALUES (1) GROUP BY CUBE (a, (b, c))",
    "CREATE TABLE IF NOT EXISTS d.t (a DECIMAL(5, 2) NOT NULL COMMENT 'c' DEFAULT 1) USING csv OPTIONS (header true) PARTITIONED BY (p INT)",
    "INSERT OVERWRITE t PARTITION (p = 1) (a) VALUES (DEFAULT), ((SELECT 1) + 2)",
    "CREATE TEMP FUNCTION f(x INT DEFAULT 0) RETURNS TABLE (a INT) RETURN SELECT * FROM g(TABLE(t) PARTITION BY k, n => 1)",
    "EXPLAIN FORMATTED SELECT trim(BOTH 'a' FROM b), extract(YEAR FROM c) FROM IDENTIFIER('t') TABLESAMPLE (5 PERCENT) -- end",
];
const SCHEMAS: [&str; 3] = [
    "a int not null comment 'it\\'s', `b``c` struct<d: array<decimal(5,2)>, e: map<string, interval day to second>>",
    r#"{"type":"struct","fields":[{"name":"이름","type":"varchar(3)","nullable":true,"metadata":{}}]}"#,
    "t.`a.b`.c",
];

fn condition(sql: &str) -> String {
    parse_statement(sql, &Arguments::default()).unwrap_err().condition().unwrap().to_owned()
}

/// Cuts, repeats and splices pieces of the samples.
fn mutated(samples: &[&str], random: &mut StdRng) -> String {
    let mut text: Vec<char> = samples.choose(random).unwrap().chars().collect();
    for _ in 0..random.random_range(1..4) {
        let donor: Vec<char> = samples.choose(random).unwrap().chars().collect();
        let (at, from) = (random.random_range(0..=text.len()), random.random_range(0..donor.len()));
        let (cut, taken) = (random.random_range(0..12).min(text.len() - at), random.random_range(0..12));
        text.splice(at..at + cut, donor[from..].iter().take(taken).copied());
    }
    text.truncate(if random.random_bool(0.2) { random.random_range(0..=text.len()) } else { text.len() });
    text.into_iter().collect()
}

#[test]
fn the_samples_parse() {
    for sql in STATEMENTS {
        parse_statement(sql, &Arguments::default()).unwrap_or_else(|error| panic!("{sql}: {error}"));
    }
}

#[test]
fn damaged_sql_is_never_our_bug() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..4_000 {
        let sql = mutated(&STATEMENTS, &mut random);
        assert!(!matches!(parse_statement(&sql, &Arguments::default()), Err(Error::Internal(_))), "{sql}");
    }
}

#[test]
fn schemas_that_parse_survive_json() {
    let mut random = StdRng::seed_from_u64(2);
    for _ in 0..4_000 {
        let text = mutated(&SCHEMAS, &mut random);
        assert!(parse_identifier(&text).map_or(true, |parts| !parts.is_empty()));
        if let Ok(schema) = DataType::parse_schema(&text) {
            assert_eq!(DataType::from_json(&schema.to_json()), Ok(schema), "{text}");
        }
    }
}

#[test]
fn mistakes_have_sparks_conditions() {
    assert_eq!(condition("SELEC 1"), "PARSE_SYNTAX_ERROR");
    assert_eq!(condition("SELECT 1 AS 합계"), "INVALID_IDENTIFIER");
    assert_eq!(condition("SELECT 128Y"), "INVALID_NUMERIC_LITERAL_RANGE");
    assert_eq!(condition("SELECT :missing"), "UNBOUND_SQL_PARAMETER");
    assert_eq!(condition("SELECT 1 /* open"), "UNCLOSED_BRACKETED_COMMENT");
}

#[test]
fn a_syntax_error_points_at_its_place() {
    let error = parse_statement("SELECT a\nFROM t WHERE )", &Arguments::default()).unwrap_err().to_string();
    assert!(error.ends_with("(line 2, pos 13)\n\nFROM t WHERE )\n-------------^^^"), "{error}");
}

#[test]
fn deep_nesting_is_refused() {
    let parse = || parse_expression(&format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000)));
    let parsed = std::thread::Builder::new().stack_size(256 << 20).spawn(parse).unwrap().join().unwrap();
    assert!(matches!(parsed, Err(Error::Limit(_))));
}
