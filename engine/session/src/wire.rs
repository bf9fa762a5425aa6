//! Rows, metrics and errors as the client expects them.

use std::collections::HashMap;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::compute::concat_batches;
use arrow::ipc::writer::StreamWriter;
use bytes::Bytes;
use itertools::Itertools;
use kindling_connect::ExecutePlanResponse;
use kindling_connect::execute_plan_response::{ArrowBatch, ObservedMetrics, ResponseType};
use kindling_connect::expression::Literal;
use kindling_exec::Output;
use kindling_types::{
    DataType, Error, Exception, Field, Result, SqlConf, Value, arrow_schema, conform, stray_bytes, wire_schema,
};
use prost::Message;

use crate::jobs::Responses;

const ROWS_PER_RESPONSE: usize = 65_536;

pub fn one_batch(fields: &[Field], batches: &[RecordBatch]) -> Result<RecordBatch> {
    Ok(concat_batches(&batches.first().map_or_else(|| arrow_schema(fields), RecordBatch::schema), batches)?)
}

pub fn response(kind: ResponseType) -> ExecutePlanResponse {
    ExecutePlanResponse { response_type: Some(kind), ..Default::default() }
}

/// The schema and the rows; there is an Arrow batch even if there are none.
pub fn rows(fields: &[Field], batches: Vec<RecordBatch>, conf: &SqlConf) -> Result<Responses> {
    let (mut responses, mut held, mut offset) = (Responses::new(), Vec::new(), 0);
    let mut batches = batches.into_iter().peekable();
    while responses.is_empty() || batches.peek().is_some() {
        let mut row_count = 0;
        while let Some(batch) = batches.next_if(|_| row_count < ROWS_PER_RESPONSE) {
            row_count += batch.num_rows();
            held.push(batch);
        }
        let data = ipc(fields, &one_batch(fields, &std::mem::take(&mut held))?, conf)?;
        let batch = ArrowBatch { row_count: row_count as i64, data, start_offset: Some(offset), ..Default::default() };
        responses.push(response(ResponseType::ArrowBatch(batch)));
        offset += row_count as i64;
    }
    responses[0].schema = Some((&DataType::structure(fields.to_vec())).into());
    Ok(responses)
}

pub fn ipc(fields: &[Field], batch: &RecordBatch, conf: &SqlConf) -> Result<Bytes> {
    let fields = fields
        .iter()
        .map(|field| Field { data_type: field.data_type.transform(&with_distinct_names), ..field.clone() });
    let schema = wire_schema(&fields.collect_vec(), &conf.time_zone);
    let mut writer = StreamWriter::try_new(Vec::new(), &schema)?;
    let columns = batch
        .columns()
        .iter()
        .zip(schema.fields())
        .map(|(column, field)| conform(&stray_bytes::replace(column)?, field.data_type()));
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    writer.write(&RecordBatch::try_new_with_options(schema.clone(), columns.collect::<Result<_>>()?, &options)?)?;
    Ok(writer.into_inner()?.into())
}

/// The client reads a struct by its fields' names, so repeated ones are numbered.
fn with_distinct_names(data_type: DataType) -> DataType {
    let DataType::Struct(fields) = &data_type else { return data_type };
    let mut repeated: HashMap<_, _> =
        fields.iter().map(|field| &field.name).duplicates().map(|name| (name, 0..)).collect();
    DataType::structure(fields.iter().map(|field| match repeated.get_mut(&field.name).and_then(Iterator::next) {
        Some(number) => Field { name: format!("{}_{number}", field.name).into(), ..field.clone() },
        None => field.clone(),
    }))
}

pub fn observed_metrics(output: &Output) -> Vec<ObservedMetrics> {
    let observed = output.observed.iter().map(|observed| ObservedMetrics {
        name: observed.name.clone(),
        plan_id: observed.plan_id,
        keys: observed.fields.iter().map(|field| field.name.to_string()).collect(),
        values: observed
            .fields
            .iter()
            .zip(observed.row.columns())
            .map(|(field, column)| Literal::from_spark(&Value::at(column, 0), &field.data_type))
            .collect(),
        ..Default::default()
    });
    let values = output
        .accumulators
        .iter()
        .map(|update| Literal::from_spark(&Value::Binary(update.to_vec().into()), &DataType::Binary))
        .collect_vec();
    let accumulators = (!values.is_empty()).then(|| ObservedMetrics {
        name: "__python_accumulator__".into(),
        values,
        ..Default::default()
    });
    observed.chain(accumulators).collect()
}

/// `google.rpc.Status`.
#[derive(Message)]
struct Status {
    #[prost(int32, tag = "1")]
    code: i32,
    #[prost(string, tag = "2")]
    message: String,
    #[prost(message, repeated, tag = "3")]
    details: Vec<prost_types::Any>,
}

/// `google.rpc.ErrorInfo`.
#[derive(Message)]
struct ErrorInfo {
    #[prost(string, tag = "1")]
    reason: String,
    #[prost(string, tag = "2")]
    domain: String,
    #[prost(map = "string, string", tag = "3")]
    metadata: HashMap<String, String>,
}

pub fn status(error: &Error) -> Bytes {
    const INTERNAL: i32 = 13;
    let (class, condition) = match error {
        Error::Spark { exception, condition, .. } => (java_class(*exception), condition.as_str()),
        Error::Python(_) => ("org.apache.spark.api.python.PythonException", ""),
        Error::Unsupported(_) => (java_class(Exception::UnsupportedOperation), "KINDLING_UNSUPPORTED"),
        Error::Limit(_) => (java_class(Exception::Spark), "KINDLING_LIMIT"),
        Error::Cancelled => (java_class(Exception::Spark), "OPERATION_CANCELED"),
        Error::Need(_) | Error::Pending | Error::Internal(_) => (java_class(Exception::Spark), "INTERNAL_ERROR"),
    };
    let mut metadata = HashMap::from([("classes".to_owned(), serde_json::json!([class]).to_string())]);
    if !condition.is_empty() {
        metadata.extend([
            ("errorClass".to_owned(), condition.to_owned()),
            ("messageParameters".to_owned(), "{}".to_owned()),
        ]);
    }
    let info = ErrorInfo { reason: class.into(), domain: "org.apache.spark".into(), metadata };
    let details = vec![prost_types::Any {
        type_url: "type.googleapis.com/google.rpc.ErrorInfo".into(),
        value: info.encode_to_vec(),
    }];
    Status { code: INTERNAL, message: error.to_string(), details }.encode_to_vec().into()
}

fn java_class(exception: Exception) -> &'static str {
    match exception {
        Exception::Analysis => "org.apache.spark.sql.AnalysisException",
        Exception::Parse => "org.apache.spark.sql.catalyst.parser.ParseException",
        Exception::Arithmetic => "java.lang.ArithmeticException",
        Exception::ArrayIndexOutOfBounds => "java.lang.ArrayIndexOutOfBoundsException",
        Exception::ClassNotFound => "org.apache.spark.SparkClassNotFoundException",
        Exception::DateTime => "java.time.DateTimeException",
        Exception::IllegalArgument => "java.lang.IllegalArgumentException",
        Exception::NoSuchElement => "org.apache.spark.SparkNoSuchElementException",
        Exception::NumberFormat => "java.lang.NumberFormatException",
        Exception::Runtime => "org.apache.spark.SparkRuntimeException",
        Exception::Spark => "org.apache.spark.SparkException",
        Exception::UnsupportedOperation => "java.lang.UnsupportedOperationException",
        Exception::Upgrade => "org.apache.spark.SparkUpgradeException",
    }
}
