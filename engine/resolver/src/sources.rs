//! Where rows come from: ranges, local data, files, tables and table functions.

use std::io::Cursor;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::compute::{CastOptions, cast_with_options, concat_batches};
use arrow::ipc::reader::StreamReader;
use itertools::Itertools;
use kindling_connect::parse::ParseFormat;
use kindling_connect::read::ReadType;
use kindling_connect::{Expression, LocalRelation, Parse, Read, UnresolvedTableValuedFunction, build, required};
use kindling_formats::{FileRelation, Format, Options};
use kindling_functions::{Attribute, Evaluator, Expr, FunctionKind, Op, TaskContext, coerce, common_type, kind};
use kindling_plan::{Operator, Scan};
use kindling_sql::FunctionBody;
use kindling_types::{DataType, Error, Field, Result, Value, arrow_schema, conform};

use crate::frame::{Column, Frame, Hidden};
use crate::partitions::partition_count;
use crate::scope::Scope;
use crate::selection::generated_columns;
use crate::{Resolver, Routine};

/// A `spark.read` call.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub format: Format,
    pub paths: Vec<String>,
    pub options: Options,
    pub schema: Option<Vec<Field>>,
    /// Identifies the DataFrame, whose schema is inferred only once.
    pub plan_id: Option<i64>,
}

impl Frame {
    pub fn scan(relation: FileRelation, table: Option<String>) -> Frame {
        let fields = relation.columns();
        let metadata = Column::from_field(&relation.metadata_column());
        let scan = Scan { relation: Arc::new(relation), table, partition_filters: vec![], data_filters: vec![] };
        let mut frame = Frame::producing(Operator::Scan(Box::new(scan)), vec![], &fields);
        frame.hidden.push(Hidden { column: metadata, scan: Some(frame.plan.clone()) });
        frame
    }
}

pub fn struct_fields(schema: DataType) -> Result<Vec<Field>> {
    match schema {
        DataType::Struct(fields) => Ok(fields.to_vec()),
        other => Err(Error::analysis(
            "INVALID_SCHEMA.NON_STRUCT_TYPE",
            format!("A schema must list columns, and {} does not.", other.sql()),
        )),
    }
}

impl Resolver<'_> {
    pub(crate) fn range(&self, start: i64, end: i64, step: i64, partitions: Option<i64>) -> Result<Frame> {
        if step == 0 {
            return Err(Error::spark(
                kindling_types::Exception::IllegalArgument,
                "",
                "requirement failed: step (0) cannot be 0",
            ));
        }
        let partitions = partitions.map_or(Ok(self.conf.default_parallelism), partition_count)?;
        Ok(Frame::producing(
            Operator::Range { start, end, step, partitions },
            vec![],
            &[Field::new("id", DataType::Long, false)],
        ))
    }

    pub(crate) fn local(&self, local: &LocalRelation) -> Result<Frame> {
        let declared = match local.schema.as_deref().map(DataType::parse_schema).transpose()? {
            Some(DataType::Struct(fields)) => Some(fields.to_vec()),
            lone => lone.map(|data_type| vec![Field::new("value", data_type, true)]),
        };
        let Some(data) = &local.data else { return Frame::from_rows(&declared.unwrap_or_default(), &[]) };
        let reader = StreamReader::try_new(Cursor::new(data), None)?;
        let schema = reader.schema();
        let batch = concat_batches(&schema, &reader.collect::<Result<Vec<_>, _>>()?)?;
        let sent: Vec<_> = schema.fields().iter().map(|field| Field::from_arrow(field)).collect::<Result<_>>()?;
        let fields = declared.unwrap_or_else(|| sent.clone());
        if fields.len() != sent.len() {
            return Err(Error::analysis(
                "ASSIGNMENT_ARITY_MISMATCH",
                format!("The schema has {} columns and the data {}.", fields.len(), sent.len()),
            ));
        }
        let arrays = itertools::izip!(batch.columns(), &sent, &fields)
            .map(|(array, sent, field)| self.adopt(array, sent, &field.data_type));
        Frame::local(&fields, arrays.collect::<Result<_>>()?, batch.num_rows())
    }

    /// Brings an array from the client into the engine's form of a type.
    fn adopt(&self, array: &ArrayRef, sent: &Field, wanted: &DataType) -> Result<ArrayRef> {
        if let Ok(same) = conform(array, &wanted.to_arrow()) {
            return Ok(same);
        }
        let array =
            cast_with_options(array, &sent.data_type.to_arrow(), &CastOptions { safe: false, ..Default::default() })?;
        if let Ok(same) = conform(&array, &wanted.to_arrow()) {
            return Ok(same);
        }
        let column = Attribute::fresh("sent", sent.data_type.clone(), true);
        let converted = coerce(column.to_expr(), &wanted.without_char().as_nullable(), self.conf)?;
        let context = TaskContext { conf: Arc::new(self.conf.clone()), partition: 0 };
        Evaluator::new(&converted, &[column], &context)?.evaluate(&RecordBatch::try_from_iter([("sent", array)])?)
    }

    pub(crate) fn values(&mut self, rows: &[Vec<Expression>]) -> Result<Frame> {
        let invalid = |kind: &str, message: String| Error::parse(&format!("INVALID_INLINE_TABLE.{kind}"), message);
        let rows: Vec<Vec<Expr>> =
            rows.iter().map(|row| row.iter().map(|value| self.standalone(value)).collect()).collect::<Result<_>>()?;
        let width = rows.first().map_or(0, Vec::len);
        if let Some(row) = rows.iter().find(|row| row.len() != width) {
            return Err(invalid(
                "NUM_COLUMNS_MISMATCH",
                format!("The first row of VALUES has {width} values, and another has {}.", row.len()),
            ));
        }
        let (mut fields, mut arrays) = (Vec::new(), Vec::new());
        for at in 0..width {
            let types = rows.iter().map(|row| row[at].data_type.clone()).unique().collect_vec();
            let mixes_text = types.contains(&DataType::String)
                && types.iter().any(|x| !matches!(x, DataType::String | DataType::Null));
            let data_type = common_type(&types, self.conf).filter(|_| !mixes_text).ok_or_else(|| {
                invalid(
                    "INCOMPATIBLE_TYPES_IN_INLINE_TABLE",
                    format!("Column {} of VALUES mixes {}.", at + 1, types.iter().map(DataType::sql).join(" and ")),
                )
            })?;
            let constant = |row: &Vec<Expr>| {
                let value = coerce(row[at].clone(), &data_type, self.conf)?.constant(self.conf)?;
                value.ok_or_else(|| {
                    invalid(
                        "CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE",
                        format!("{} in VALUES is not a constant.", row[at]),
                    )
                })
            };
            arrays.push(Value::collect(&rows.iter().map(constant).collect::<Result<Vec<_>>>()?, &data_type)?);
            fields.push(Field::new(format!("col{}", at + 1), data_type, rows.iter().any(|row| row[at].nullable)));
        }
        Frame::local(&fields, arrays, rows.len())
    }

    pub(crate) fn read(&mut self, read: &Read, plan_id: Option<i64>) -> Result<Frame> {
        if read.is_streaming {
            return Err(Error::unsupported("Structured Streaming"));
        }
        let source = match required(&read.read_type)? {
            ReadType::DataSource(source) => source,
            ReadType::NamedTable(table) => {
                let name = kindling_sql::parse_name(&table.unparsed_identifier)?;
                return self.common_table(&name).map_or_else(|| self.environment.table(&name), Ok);
            }
        };
        let format =
            source.format.as_deref().filter(|format| !format.is_empty()).or(self.conf.get("spark.sql.sources.default"));
        let format = Format::parse(format.unwrap_or("parquet"))?;
        let mut options = lower_case(&source.options);
        let paths = options.remove("path").into_iter().chain(source.paths.iter().cloned()).collect();
        let schema = source
            .schema
            .as_deref()
            .filter(|schema| !schema.is_empty())
            .map(|schema| struct_fields(DataType::parse_schema(schema)?));
        self.environment.read(Source { format, paths, options, schema: schema.transpose()?, plan_id })
    }

    /// `spark.read.json(df)` and `spark.read.csv(df)`.
    pub(crate) fn parse_strings(&mut self, parse: &Parse, input: Frame) -> Result<Frame> {
        let format = match parse.format() {
            ParseFormat::Csv => Format::Csv,
            ParseFormat::Json => Format::Json,
            ParseFormat::Xml => Format::Xml,
            ParseFormat::Unspecified => return Err(Error::unsupported("parsing strings without a format")),
        };
        let [column] = &*input.columns else {
            return Err(Error::analysis("DATAFRAME_INPUT_NOT_SINGLE_COLUMN", "The DataFrame must have one column."));
        };
        if *column.data_type() != DataType::String {
            return Err(Error::analysis(
                "DATAFRAME_INPUT_NOT_STRING_TYPE",
                "The DataFrame's column must hold strings.",
            ));
        }
        let (rows, options) = (self.environment.collect("read strings", &input.plan)?, lower_case(&parse.options));
        let lines = rows.column(0).as_string::<i32>();
        let fields = match &parse.schema {
            Some(schema) => struct_fields(schema.to_spark()?.as_nullable())?,
            None => kindling_formats::infer(format, &options, lines, self.conf)?,
        };
        let batch = concat_batches(
            &arrow_schema(&fields),
            &kindling_formats::parse_lines(format, &options, &fields, lines, self.conf)?,
        )?;
        Frame::local(&fields, batch.columns().to_vec(), batch.num_rows())
    }

    pub(crate) fn table_function(&mut self, call: &UnresolvedTableValuedFunction) -> Result<Frame> {
        let name = kindling_types::parse_identifier(&call.function_name)?;
        match self.environment.routine(&name) {
            Some(Routine::PythonTable(function)) => return self.python_table(&function, &call.arguments),
            Some(Routine::Sql(ref function)) if let FunctionBody::Table(query, declared) = &function.body => {
                let parameters = self.sql_parameters(function, &call.arguments, &Scope::default())?;
                let mut frame = self.binding(parameters, |resolver| resolver.relation(query))?;
                if !declared.is_empty() {
                    frame = self.to_df(&declared.iter().map(|field| field.name.to_string()).collect_vec(), frame)?;
                    frame = self
                        .widened(frame, &declared.iter().map(|field| field.data_type.without_char()).collect_vec())?;
                }
                return Ok(frame.qualified(name));
            }
            Some(_) => {
                return Err(Error::analysis(
                    "NOT_A_TABLE_FUNCTION",
                    format!("`{}` is a scalar function.", call.function_name),
                ));
            }
            None => {}
        }
        match call.function_name.to_lowercase().as_str() {
            "range" => self.range_function(&call.arguments),
            name @ ("collations" | "sql_keywords" | "python_worker_logs") => {
                Err(Error::unsupported(format!("the table function {name}")))
            }
            name if kind(name) == Some(FunctionKind::Generator) => {
                self.generating(&build::call(name, call.arguments.clone()), false, &[], Frame::one_row())
            }
            _ => Err(Error::analysis(
                "UNRESOLVABLE_TABLE_VALUED_FUNCTION",
                format!("There is no table function `{}`.", call.function_name),
            )),
        }
    }

    fn range_function(&mut self, arguments: &[Expression]) -> Result<Frame> {
        let mut numbers = Vec::new();
        for argument in arguments {
            let value = coerce(self.standalone(argument)?, &DataType::Long, self.conf)?.constant(self.conf)?;
            numbers.push(
                value
                    .and_then(|value| value.as_int())
                    .ok_or_else(|| Error::analysis("NON_FOLDABLE_ARGUMENT", "range takes constant numbers."))?,
            );
        }
        match numbers[..] {
            [end] => self.range(0, end, 1, None),
            [start, end] => self.range(start, end, 1, None),
            [start, end, step] => self.range(start, end, step, None),
            [start, end, step, partitions] => self.range(start, end, step, Some(partitions)),
            _ => Err(Error::analysis("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "range takes one to four numbers.")),
        }
    }

    pub(crate) fn lateral_view(
        &mut self,
        generator: &Expression,
        outer: bool,
        alias: &str,
        names: &[String],
        input: Frame,
    ) -> Result<Frame> {
        let width = input.columns.len();
        let mut frame = self.generating(generator, outer, names, input)?;
        let qualify = |(at, column): (usize, &Column)| {
            if at < width { column.clone() } else { Column { qualifier: [alias.to_owned()].into(), ..column.clone() } }
        };
        frame.columns = frame.columns.iter().enumerate().map(qualify).collect();
        Ok(frame)
    }

    fn generating(&mut self, call: &Expression, outer: bool, names: &[String], input: Frame) -> Result<Frame> {
        let generator = self.term(call, &Scope::of(&input))?;
        if !matches!(generator.expr.op, Op::Generator(_)) {
            return Err(Error::analysis(
                "UNSUPPORTED_GENERATOR.NOT_GENERATOR",
                format!("\"{}\" yields no rows.", generator.text),
            ));
        }
        self.generated(generator.expr, outer, names, input)
    }

    /// The input's columns, followed by the generator's.
    pub(crate) fn generated(&mut self, generator: Expr, outer: bool, names: &[String], input: Frame) -> Result<Frame> {
        let made = generated_columns(&generator, names, outer)?;
        let columns = input.columns.iter().cloned().chain(made.iter().cloned().map(Column::new)).collect_vec();
        let mut plan = self.generate(input.reaching([&generator]), generator, outer, made)?;
        if plan.output.len() != columns.len() {
            plan = plan.select(crate::frame::attributes(&columns));
        }
        let mut frame = Frame::with_columns(plan, columns, [input.clone()]);
        (frame.hidden, frame.transparent) = (input.hidden, true);
        Ok(frame)
    }
}

pub fn lower_case<'a>(options: impl IntoIterator<Item = (&'a String, &'a String)>) -> Options {
    options.into_iter().map(|(key, value)| (key.to_lowercase(), value.clone())).collect()
}
