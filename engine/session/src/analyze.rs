//! `AnalyzePlan`: questions about a DataFrame that need no job.

use itertools::Itertools;
use kindling_connect::analyze_plan_request::Analyze;
use kindling_connect::analyze_plan_response::{self as response, Result as Answer};
use kindling_connect::required;
use kindling_plan::{ExplainMode, Operator, Plan};
use kindling_resolver::struct_fields;
use kindling_types::{DataType, Field, Result, quote_if_needed};

use crate::context::Context;
use crate::execute::root;
use crate::{SPARK_VERSION, show};

impl Context<'_> {
    pub fn analyze(&self, question: &Analyze) -> Result<Answer> {
        let frame = |plan| self.resolve(root(plan)?);
        Ok(match question {
            Analyze::Schema(x) => Answer::Schema(response::Schema { schema: Some((&frame(&x.plan)?.schema()).into()) }),
            Analyze::Explain(x) => {
                let mode = x.explain_mode().as_str_name().trim_start_matches("EXPLAIN_MODE_");
                Answer::Explain(response::Explain { explain_string: self.explain(&frame(&x.plan)?.plan, mode)? })
            }
            Analyze::TreeString(x) => Answer::TreeString(response::TreeString {
                tree_string: show::schema_tree(&frame(&x.plan)?.schema(), x.level),
            }),
            Analyze::IsLocal(x) => {
                Answer::IsLocal(response::IsLocal { is_local: matches!(frame(&x.plan)?.plan.op, Operator::Local(_)) })
            }
            Analyze::IsStreaming(x) => {
                frame(&x.plan).map(|_| Answer::IsStreaming(response::IsStreaming { is_streaming: false }))?
            }
            Analyze::InputFiles(x) => {
                let plan = frame(&x.plan)?.plan;
                let files = scans(&plan)
                    .flat_map(|scan| &scan.relation.files)
                    .map(|file| kindling_formats::file_uri(&file.info.path));
                Answer::InputFiles(response::InputFiles { files: files.unique().collect() })
            }
            Analyze::SparkVersion(_) => Answer::SparkVersion(response::SparkVersion { version: SPARK_VERSION.into() }),
            Analyze::DdlParse(x) => {
                Answer::DdlParse(response::DdlParse { parsed: Some((&DataType::parse_schema(&x.ddl_string)?).into()) })
            }
            Analyze::JsonToDdl(x) => {
                let ddl_string =
                    struct_fields(DataType::parse_schema(&x.json_string)?)?.iter().map(column_definition).join(",");
                Answer::JsonToDdl(response::JsonToDdl { ddl_string })
            }
            Analyze::SameSemantics(x) => {
                let result = frame(&x.target_plan)?.plan.fingerprint() == frame(&x.other_plan)?.plan.fingerprint();
                Answer::SameSemantics(response::SameSemantics { result })
            }
            Analyze::SemanticHash(x) => {
                Answer::SemanticHash(response::SemanticHash { result: frame(&x.plan)?.plan.fingerprint() as i32 })
            }
            Analyze::Persist(x) => {
                self.persist(&self.resolve(required(&x.relation)?)?.plan, x.storage_level);
                Answer::Persist(response::Persist {})
            }
            Analyze::Unpersist(x) => {
                self.unpersist(&self.resolve(required(&x.relation)?)?.plan);
                Answer::Unpersist(response::Unpersist {})
            }
            Analyze::GetStorageLevel(x) => {
                let level = self.storage_level(&self.resolve(required(&x.relation)?)?.plan);
                let none = kindling_connect::StorageLevel { replication: 1, ..Default::default() };
                Answer::GetStorageLevel(response::GetStorageLevel { storage_level: Some(level.unwrap_or(none)) })
            }
        })
    }

    pub fn explain(&self, plan: &Plan, mode: &str) -> Result<String> {
        let mode = match mode {
            "EXTENDED" => ExplainMode::Extended,
            "CODEGEN" => ExplainMode::Codegen,
            "COST" => ExplainMode::Cost,
            "FORMATTED" => ExplainMode::Formatted,
            _ => ExplainMode::Simple,
        };
        Ok(self.plan(plan)?.explain(mode, &self.conf))
    }
}

pub fn scans(plan: &Plan) -> impl Iterator<Item = &kindling_plan::Scan> {
    plan.nodes().filter_map(|node| if let Operator::Scan(scan) = &node.op { Some(&**scan) } else { None })
}

pub fn comment(field: &Field) -> Option<String> {
    field.metadata_json()["comment"].as_str().map(str::to_owned)
}

pub fn sql_string(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

pub fn column_definition(field: &Field) -> String {
    let constraint = if field.nullable { "" } else { " NOT NULL" };
    let comment = comment(field).map(|comment| format!(" COMMENT {}", sql_string(&comment))).unwrap_or_default();
    format!("{} {}{constraint}{comment}", quote_if_needed(&field.name), field.data_type.sql())
}
