//! `spark.conf`: Spark's defaults, and the checks on what a user sets.

use std::collections::BTreeMap;

use kindling_connect::config_request::operation::OpType;
use kindling_connect::{ConfigResponse, KeyValue};
use kindling_resolver::MAX_PARTITIONS;
use kindling_types::time::Zone;
use kindling_types::{Error, Exception, Result, SqlConf};

#[derive(Clone, Copy)]
enum Kind {
    Flag,
    Number,
    Positive,
    Size,
    Text,
    OneOf(&'static [&'static str]),
    /// Spark can change it, and that would change answers in a way that we do not follow.
    Fixed,
}

use Kind::*;

/// Keys are given without their `spark.sql.`.
const SQL_SETTINGS: &[(&str, &str, Kind)] = &[
    ("adaptive.advisoryPartitionSizeInBytes", "67108864b", Size),
    ("adaptive.coalescePartitions.enabled", "true", Flag),
    ("adaptive.coalescePartitions.minPartitionSize", "1048576b", Size),
    ("adaptive.coalescePartitions.parallelismFirst", "true", Flag),
    ("adaptive.enabled", "true", Flag),
    ("adaptive.skewJoin.enabled", "true", Flag),
    ("ansi.doubleQuotedIdentifiers", "false", Fixed),
    ("ansi.enabled", "true", Flag),
    ("ansi.enforceReservedKeywords", "false", Fixed),
    ("autoBroadcastJoinThreshold", "10485760b", Size),
    ("broadcastTimeout", "300000ms", Text),
    ("caseSensitive", "false", Flag),
    ("cbo.enabled", "false", Flag),
    ("codegen.wholeStage", "true", Flag),
    ("columnNameOfCorruptRecord", "_corrupt_record", Text),
    ("connect.serverStacktrace.enabled", "false", Flag),
    ("constraintPropagation.enabled", "true", Flag),
    ("crossJoin.enabled", "true", Fixed),
    ("csv.parser.columnPruning.enabled", "true", Flag),
    ("cteRecursionLevelLimit", "100", Number),
    ("debug.maxToStringFields", "25", Number),
    ("decimalOperations.allowPrecisionLoss", "true", Fixed),
    ("execution.arrow.maxRecordsPerBatch", "10000", Number),
    ("execution.arrow.pyspark.enabled", "true", Flag),
    ("execution.arrow.pyspark.fallback.enabled", "true", Flag),
    ("execution.arrow.pyspark.selfDestruct.enabled", "false", Flag),
    ("execution.arrow.useLargeVarTypes", "false", Fixed),
    ("execution.pandas.convertToArrowArraySafely", "true", Flag),
    ("execution.pandas.inferPandasDictAsMap", "false", Flag),
    ("execution.pandas.structHandlingMode", "legacy", Text),
    ("execution.pyspark.binaryAsBytes", "true", Flag),
    ("execution.pythonUDF.arrow.enabled", "true", Flag),
    ("execution.pythonUDTF.arrow.enabled", "true", Flag),
    ("experimental.optimizer.pyTranspilers", "catalyst", Text),
    ("experimental.optimizer.transpilePyUDFs", "false", Fixed),
    ("files.ignoreCorruptFiles", "false", Flag),
    ("files.ignoreInvalidPartitionPaths", "false", Flag),
    ("files.ignoreMissingFiles", "false", Flag),
    ("files.maxPartitionBytes", "134217728b", Size),
    ("files.maxRecordsPerFile", "0", Number),
    ("files.openCostInBytes", "4194304b", Size),
    ("groupByAliases", "true", Fixed),
    ("groupByOrdinal", "true", Fixed),
    ("inMemoryColumnarStorage.batchSize", "10000", Positive),
    ("inMemoryColumnarStorage.compressed", "true", Flag),
    ("join.preferSortMergeJoin", "true", Flag),
    ("jsonGenerator.ignoreNullFields", "true", Flag),
    ("legacy.javaCharsets", "false", Flag),
    ("legacy.parquet.nanosAsLong", "false", Flag),
    ("legacy.allowHashOnMapType", "false", Flag),
    ("legacy.javaCharsets", "false", Flag),
    ("legacy.parquet.nanosAsLong", "false", Flag),
    ("legacy.sizeOfNull", "true", Flag),
    ("legacy.timeParserPolicy", "CORRECTED", Fixed),
    ("mapKeyDedupPolicy", "EXCEPTION", OneOf(&["EXCEPTION", "LAST_WIN"])),
    ("optimizer.dynamicPartitionPruning.enabled", "true", Flag),
    ("optimizer.excludedRules", "", Fixed),
    ("optimizer.nestedSchemaPruning.enabled", "true", Flag),
    ("orderByOrdinal", "true", Fixed),
    ("parquet.binaryAsString", "false", Flag),
    ("parquet.compression.codec", "snappy", Text),
    ("parquet.filterPushdown", "true", Flag),
    ("parquet.inferTimestampNTZ.enabled", "true", Flag),
    ("parquet.mergeSchema", "false", Flag),
    ("parser.escapedStringLiterals", "false", Fixed),
    ("parser.quotedRegexColumnNames", "false", Fixed),
    ("pivotMaxValues", "10000", Number),
    ("pyspark.inferNestedDictAsStruct.enabled", "false", Flag),
    ("pyspark.jvmStacktrace.enabled", "false", Flag),
    ("pyspark.legacy.inferArrayTypeFromFirstElement.enabled", "false", Flag),
    ("pyspark.legacy.inferMapTypeFromFirstPair.enabled", "false", Flag),
    ("pyspark.plotting.max_rows", "1000", Number),
    ("pyspark.worker.logging.enabled", "false", Fixed),
    ("repl.eagerEval.enabled", "false", Flag),
    ("repl.eagerEval.maxNumRows", "20", Number),
    ("repl.eagerEval.truncate", "20", Number),
    ("retainGroupColumns", "true", Fixed),
    ("session.localRelationBatchOfChunksSizeBytes", "1073741824", Number),
    // Far above Spark's, so that local data always comes inside its plan.
    ("session.localRelationCacheThreshold", "2147483647", Fixed),
    ("session.localRelationChunkSizeBytes", "16777216", Number),
    ("session.localRelationChunkSizeRows", "10000", Number),
    ("session.localRelationSizeLimit", "3221225472", Number),
    ("session.timeZone", "UTC", Text),
    ("shuffle.partitions", "200", Positive),
    ("sources.default", "parquet", Text),
    ("sources.partitionColumnTypeInference.enabled", "true", Flag),
    ("sources.partitionOverwriteMode", "STATIC", OneOf(&["STATIC", "DYNAMIC"])),
    ("stackTracesInDataFrameContext", "1", Positive),
    ("storeAssignmentPolicy", "ANSI", Fixed),
    ("timestampNanosTypes.enabled", "false", Fixed),
    ("timestampType", "TIMESTAMP_LTZ", Fixed),
    ("transposeMaxValues", "500", Number),
];

/// Fixed once Spark has started.
const STATIC_SETTINGS: &[(&str, &str)] = &[
    ("spark.app.name", "Kindling"),
    ("spark.connect.session.planCompression.defaultAlgorithm", "NONE"),
    ("spark.connect.session.planCompression.threshold", "-1"),
    ("spark.master", "local[*]"),
    ("spark.python.sql.dataFrameDebugging.enabled", "false"),
    ("spark.sql.catalogImplementation", "in-memory"),
    ("spark.sql.warehouse.dir", "spark-warehouse"),
];
const CLUSTER_PREFIXES: [&str; 5] =
    ["spark.executor.", "spark.driver.", "spark.memory.", "spark.dynamicAllocation.", "spark.serializer"];

#[derive(Clone)]
pub struct Settings {
    changed: BTreeMap<String, String>,
}

fn known(key: &str) -> Option<(&'static str, Kind)> {
    let key = key.strip_prefix("spark.sql.")?;
    SQL_SETTINGS.iter().find(|(known, ..)| *known == key).map(|(_, default, kind)| (*default, *kind))
}

fn static_value(key: &str) -> Option<&'static str> {
    STATIC_SETTINGS.iter().find(|(known, _)| *known == key).map(|(_, value)| *value)
}

fn is_start_up_only(key: &str) -> bool {
    static_value(key).is_some() || CLUSTER_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

fn check(key: &str, value: &str) -> Result<()> {
    let invalid = |kind: &str, wanted: &str| {
        let message = format!("The value '{value}' for \"{key}\" is invalid: it must be {wanted}.");
        Err(Error::spark(Exception::IllegalArgument, &format!("INVALID_CONF_VALUE.{kind}"), message))
    };
    let (lower, number) = (value.trim().to_lowercase(), value.trim().parse::<i64>());
    let is_size = |text: &str| {
        let digits = text.trim_end_matches(char::is_alphabetic);
        digits.parse::<i64>().is_ok()
            && ["", "b", "k", "kb", "m", "mb", "g", "gb", "t", "tb", "p", "pb"].contains(&&text[digits.len()..])
    };
    match known(key) {
        Some((_, Flag)) if lower != "true" && lower != "false" => invalid("TYPE_MISMATCH", "true or false"),
        Some((_, Number | Positive)) if number.is_err() => invalid("TYPE_MISMATCH", "a whole number"),
        Some((_, Positive)) if number.as_ref().is_ok_and(|number| *number <= 0) => invalid("REQUIREMENT", "positive"),
        Some((_, Size)) if !is_size(&lower) => invalid("TYPE_MISMATCH", "a size, such as 10mb"),
        Some((_, OneOf(choices))) if !choices.iter().any(|choice| choice.eq_ignore_ascii_case(&lower)) => {
            invalid("OUT_OF_RANGE_OF_OPTIONS", &choices.join(" or "))
        }
        Some((default, Fixed)) if !default.eq_ignore_ascii_case(&lower) => {
            Err(Error::unsupported(format!("setting {key} to {value}")))
        }
        None if key.starts_with("spark.sql.legacy.") && !key.starts_with("spark.sql.legacy.execution.") => {
            Err(Error::unsupported(format!("the setting {key}")))
        }
        _ if key == "spark.sql.session.timeZone" && Zone::parse(value).is_err() => {
            invalid("TIME_ZONE", "a time zone, such as Asia/Seoul")
        }
        _ if key == "spark.sql.shuffle.partitions" && number.is_ok_and(|count| count > MAX_PARTITIONS.into()) => {
            Err(Error::Limit(format!("A shuffle can have at most {MAX_PARTITIONS} partitions.")))
        }
        _ => Ok(()),
    }
}

impl Settings {
    pub fn new(initial: &[(String, String)]) -> Settings {
        Settings { changed: initial.iter().cloned().collect() }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.changed.get(key).map(String::as_str).or_else(|| Some(known(key)?.0)).or_else(|| static_value(key))
    }

    pub fn changed(&self) -> &BTreeMap<String, String> {
        &self.changed
    }

    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        if is_start_up_only(key) {
            let condition =
                if key.starts_with("spark.sql.") { "CANNOT_MODIFY_STATIC_CONFIG" } else { "CANNOT_MODIFY_CONFIG" };
            return Err(Error::analysis(condition, format!("\"{key}\" cannot be changed once Spark has started.")));
        }
        check(key, value)?;
        self.changed.insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    pub fn unset(&mut self, key: &str) {
        self.changed.remove(key);
    }

    pub fn snapshot(&self, now: i64) -> SqlConf {
        let count = |key: &str| {
            self.get(key)
                .and_then(|count| count.trim().parse().ok())
                .filter(|count| (1..=MAX_PARTITIONS).contains(count))
        };
        let flag = |key: &str| self.get(key).is_some_and(|flag| flag.trim().eq_ignore_ascii_case("true"));
        SqlConf {
            ansi: flag("spark.sql.ansi.enabled"),
            case_sensitive: flag("spark.sql.caseSensitive"),
            time_zone: self.get("spark.sql.session.timeZone").unwrap_or("UTC").to_owned(),
            now,
            default_parallelism: count("spark.sql.leafNodeDefaultParallelism")
                .or(count("spark.default.parallelism"))
                .unwrap_or(2),
            shuffle_partitions: count("spark.sql.shuffle.partitions").unwrap_or(200),
            changed: self.changed.clone(),
        }
    }

    pub fn answer(&mut self, operation: &OpType) -> Result<ConfigResponse> {
        let pair = |key: &str, value: Option<&str>| KeyValue { key: key.to_owned(), value: value.map(str::to_owned) };
        let mut response = ConfigResponse::default();
        match operation {
            OpType::Set(set) => {
                for entry in &set.pairs {
                    // The builder sets quietly. What it says of a cluster is kept, as a local Spark would keep it.
                    if set.silent() && is_start_up_only(&entry.key) && !entry.key.starts_with("spark.connect.") {
                        self.changed.insert(entry.key.clone(), entry.value().to_owned());
                    } else {
                        self.set(&entry.key, entry.value())?;
                    }
                }
            }
            OpType::Get(get) => {
                for key in &get.keys {
                    if self.get(key).is_none() && !key.ends_with(".profiler") {
                        return Err(Error::spark(
                            Exception::NoSuchElement,
                            "SQL_CONF_NOT_FOUND",
                            format!("There is no setting \"{key}\"."),
                        ));
                    }
                    response.pairs.push(pair(key, self.get(key)));
                }
            }
            OpType::GetWithDefault(get) => {
                let value = |entry: &KeyValue| {
                    pair(
                        &entry.key,
                        self.changed
                            .get(&entry.key)
                            .map(String::as_str)
                            .or(static_value(&entry.key))
                            .or(entry.value.as_deref()),
                    )
                };
                response.pairs = get.pairs.iter().map(value).collect();
            }
            OpType::GetOption(get) => response.pairs = get.keys.iter().map(|key| pair(key, self.get(key))).collect(),
            OpType::GetAll(get) => {
                let keys = STATIC_SETTINGS.iter().map(|(key, _)| *key).chain(self.changed.keys().map(String::as_str));
                response.pairs =
                    keys.filter_map(|key| Some(pair(key.strip_prefix(get.prefix())?, self.get(key)))).collect();
            }
            OpType::Unset(unset) => unset.keys.iter().for_each(|key| self.unset(key)),
            OpType::IsModifiable(ask) => {
                response.pairs = ask
                    .keys
                    .iter()
                    .map(|key| pair(key, Some(if known(key).is_some() { "true" } else { "false" })))
                    .collect()
            }
        }
        Ok(response)
    }
}
