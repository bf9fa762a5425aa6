//! Describes an operator's calls to the worker.

use bytes::Bytes;
use kindling_functions::{Attribute, ColumnId, Expr, Op, PythonFunction};
use kindling_types::{DataType, Error, Field, Result};
use serde_json::{Map, Value as Json, json};

use super::message;
use crate::Context;

const MOST_ATTEMPTS: u64 = 16;

/// A worker's first message.
#[derive(Default)]
pub struct Setup {
    pub eval_type: i32,
    pub names: Vec<String>,
    /// The columns that the worker is sent.
    pub input: Vec<Field>,
    /// How many inputs arrive in groups.
    pub grouped_sides: usize,
    /// For each call over a window, whether its first two arguments are the frame's bounds.
    pub bounded: Vec<bool>,
    /// The distinct arguments of all calls.
    pub arguments: Vec<Expr>,
    table: Json,
    calls: Vec<Json>,
    parts: Vec<Bytes>,
}

impl Setup {
    pub fn new(eval_type: i32) -> Setup {
        Setup { eval_type, ..Setup::default() }
    }

    /// Adds an `Op::Python`. A call that is another's sole argument runs in the same worker, just before it.
    /// `id` names the call in profiles.
    pub fn add_call(&mut self, call: &Expr, leading: &[Expr], id: ColumnId) -> Result<()> {
        let (mut chain, mut innermost) = (vec![function_of(call)?], call);
        while let [inner] = innermost.args.as_slice()
            && let Op::Python(function) = &inner.op
        {
            chain.insert(0, function);
            innermost = inner;
        }
        let mut offsets: Vec<_> = leading.iter().chain(&innermost.args).map(|arg| self.add_argument(arg)).collect();
        let by_keyword = offsets.split_off(offsets.len() - chain[0].keywords.len());
        let keywords = chain[0].keywords.iter().cloned().zip(by_keyword.into_iter().map(Json::from)).collect();
        self.add_functions(&chain, offsets, keywords, id);
        Ok(())
    }

    /// Adds a function that takes whole tables; `offsets` describes its keys and values.
    pub fn add_function(&mut self, function: &PythonFunction, offsets: Vec<usize>, output: &[Attribute]) {
        self.add_functions(&[function], offsets, Map::new(), output.first().map_or(ColumnId(0), |first| first.id));
    }

    pub fn describe_table(&mut self, function: &PythonFunction, returns: &DataType) {
        let offset = |&position: &usize| self.calls[0]["offsets"][position].clone();
        let arguments: Vec<_> = function.table_arguments.iter().map(offset).collect();
        self.table = json!({
            "name": function.name,
            "returns": returns.to_json(),
            "arguments": arguments,
            "partition_fields": function.partition_fields,
            "analysis": function.analysis.as_ref().map(|analysis| self.add_part(analysis)),
        });
    }

    pub fn encode(&self, context: &Context) -> Vec<u8> {
        let (conf, task) = (&context.conf, &context.task);
        // PySpark's worker assumes that it is told these, and has other defaults of its own.
        let mut settings = json!({
            "spark.sql.session.timeZone": conf.time_zone,
            "spark.sql.execution.pandas.convertToArrowArraySafely": "true",
        });
        for (key, value) in &conf.changed {
            settings[key] = value.as_str().into();
        }
        // Threads change no result, and Pyodide has none.
        settings["spark.sql.execution.pythonUDF.arrow.concurrency.level"] = "-1".into();
        let bounds: Vec<_> =
            self.bounded.iter().map(|&bounded| if bounded { "bounded" } else { "unbounded" }).collect();
        settings["window_bound_types"] = bounds.join(",").into();
        let attempt_id =
            (u64::from(task.stage) * crate::limits::PARTITIONS + u64::from(task.partition)) * MOST_ATTEMPTS;
        let header = json!({
            "eval_type": self.eval_type,
            "calls": self.calls,
            "table": self.table,
            "input_type": DataType::structure(self.input.iter().cloned()).to_json(),
            "grouped_sides": self.grouped_sides,
            "settings": settings,
            "task": {
                "stageId": task.stage,
                "partitionId": task.partition,
                "attemptNumber": task.attempt,
                "taskAttemptId": attempt_id + u64::from(task.attempt),
            },
        });
        message::encode(&header, &self.parts)
    }

    fn add_functions(&mut self, chain: &[&PythonFunction], args: Vec<usize>, kwargs: Map<String, Json>, id: ColumnId) {
        self.names.extend(chain.iter().map(|function| function.name.clone()));
        let commands: Vec<_> = chain.iter().map(|function| self.add_part(&function.command)).collect();
        let offsets: Vec<_> = args.iter().map(|&offset| Json::from(offset)).chain(kwargs.values().cloned()).collect();
        self.calls
            .push(json!({ "commands": commands, "args": args, "kwargs": kwargs, "offsets": offsets, "id": id.0 }));
    }

    fn add_argument(&mut self, argument: &Expr) -> usize {
        let same = self.arguments.iter().position(|known| known == argument && known.is_deterministic());
        same.unwrap_or_else(|| {
            self.input.push(Field::new(format!("_{}", self.input.len()), argument.data_type.clone(), true));
            self.arguments.push(argument.clone());
            self.arguments.len() - 1
        })
    }

    fn add_part(&mut self, part: &Bytes) -> usize {
        self.parts.push(part.clone());
        self.parts.len() - 1
    }
}

pub fn function_of(call: &Expr) -> Result<&PythonFunction> {
    match &call.op {
        Op::Python(function) => Ok(function),
        _ => Err(Error::internal(format!("{call} shares an operator with Python functions"))),
    }
}
