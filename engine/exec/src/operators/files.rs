//! Reading and writing files.

use std::sync::Arc;

use arrow::array::RecordBatch;
use kindling_formats::{FileRange, FileWriter, Split, partition_folder};
use kindling_functions::{Attribute, SortKey, SortOrder};
use kindling_plan::{Operator, Write};
use kindling_types::{Blob, Error, Field, Result, Value};
use uuid::Uuid;

use crate::batches::{deferred, sliced};
use crate::context::Reservation;
use crate::keys::run_bounds;
use crate::{Batches, Context, Input, Step};

pub(crate) fn scan(step: &Step, splits: &[(FileRange, usize)], blobs: &[Blob], context: &Context) -> Result<Batches> {
    let Operator::Scan(scan) = &step.op else { return Err(Error::internal("files without a scan")) };
    let columns: Vec<_> = step.output.iter().map(Attribute::to_field).collect();
    let (relation, filters, context) = (scan.relation.clone(), scan.pushed_filters(), context.clone());
    let splits = splits.iter().map(|(range, blob)| Split { range: range.clone(), content: blobs[*blob].clone() });
    Ok(Box::new(splits.collect::<Vec<_>>().into_iter().flat_map(move |split| -> Batches {
        context.count("files read", u64::from(split.range.start == 0));
        context.count("bytes in files", split.range.length);
        match kindling_formats::read(&relation, &split, &columns, &filters, &context.conf) {
            Ok(batches) => batches,
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    })))
}

pub(super) fn write(write: &Write, input: Input, context: &Context) -> Result<Batches> {
    if write.path.is_empty() {
        // The `noop` format, which computes every row and keeps none.
        return Ok(Box::new(input.batches.filter(Result::is_err)));
    }
    let field = |position: &usize| input.columns[*position].to_field();
    let data: Vec<_> =
        (0..input.columns.len()).filter(|position| !write.partition_columns.contains(position)).collect();
    let most_rows = write.options.get("maxrecordsperfile").map(String::as_str);
    let most_rows =
        most_rows.or(context.conf.get("spark.sql.files.maxRecordsPerFile")).and_then(|x| x.trim().parse().ok());
    let mut files = Files {
        write: write.clone(),
        fields: data.iter().map(field).collect(),
        most_rows: most_rows.filter(|rows| *rows > 0).unwrap_or(usize::MAX),
        id: Uuid::new_v4().to_string(),
        folder: String::new(),
        number: 0,
        open: None,
        context: context.clone(),
        memory: context.reserve(),
    };
    let partition_fields: Vec<_> = write.partition_columns.iter().map(field).collect();
    let key = |position: &usize| SortKey { expr: input.columns[*position].to_expr(), order: SortOrder::ASCENDING };
    let keys: Vec<_> = write.partition_columns.iter().map(key).collect();
    // Sorted by folder, so that one file is open at a time.
    let batches = if keys.is_empty() { input.batches } else { super::sort::sort(&keys, input, context)? };
    Ok(deferred(move || {
        // The first task leaves a file even without rows, so that the schema is kept.
        if keys.is_empty() && files.context.task.partition == 0 {
            files.append(None)?;
        }
        for batch in batches {
            let batch = batch?;
            let (keys, rows) = (batch.project(&files.write.partition_columns)?, batch.project(&data)?);
            for run in run_bounds(keys.columns(), batch.num_rows())?.windows(2) {
                let values: Vec<_> = keys.columns().iter().map(|key| Value::at(key, run[0] as usize)).collect();
                files.enter(partition_folder(&partition_fields, &values, &files.context.conf)?)?;
                files.append(Some(rows.slice(run[0] as usize, (run[1] - run[0]) as usize)))?;
            }
        }
        files.close()?;
        Ok(Box::new(std::iter::empty()))
    }))
}

/// The files that one task writes.
struct Files {
    write: Write,
    fields: Vec<Field>,
    most_rows: usize,
    id: String,
    folder: String,
    /// How many files the task has begun. Two values may share a folder, as null and the empty string do.
    number: usize,
    /// With the rows that it holds.
    open: Option<(FileWriter, usize)>,
    context: Context,
    memory: Reservation,
}

impl Files {
    fn enter(&mut self, folder: String) -> Result<()> {
        if folder != self.folder {
            self.close()?;
            let prefix = format!("{folder}/");
            let is_null = folder.contains("__HIVE_DEFAULT_PARTITION__");
            let files = self.context.task.files.borrow();
            self.number = if is_null { files.iter().filter(|(path, _)| path.starts_with(&prefix)).count() } else { 0 };
            self.folder = folder;
        }
        Ok(())
    }

    /// `None` only opens a file.
    fn append(&mut self, rows: Option<RecordBatch>) -> Result<()> {
        let mut rest = rows;
        loop {
            let new = || FileWriter::new(self.write.format, &self.write.options, &self.fields, &self.context.conf);
            let (mut writer, mut held) = self.open.take().map_or_else(|| new().map(|writer| (writer, 0)), Ok)?;
            if let Some(batch) = rest.take() {
                let (rows, fitting) = (batch.num_rows(), batch.num_rows().min(self.most_rows - held));
                sliced(batch.slice(0, fitting)).try_for_each(|part| writer.write(&part?))?;
                (held, rest) = (held + fitting, (fitting < rows).then(|| batch.slice(fitting, rows - fitting)));
            }
            self.open = Some((writer, held));
            if rest.is_none() {
                return Ok(());
            }
            self.close()?;
        }
    }

    fn close(&mut self) -> Result<()> {
        let Some((writer, rows)) = self.open.take() else { return Ok(()) };
        let (task, partitioned) = (&self.context.task, !self.folder.is_empty());
        let name = writer.file_name(task.partition as usize, &self.id, self.number, partitioned);
        let content = writer.finish()?;
        self.number += 1;
        self.memory.grow(content.len() as u64)?;
        self.context.count("files written", 1);
        self.context.count("rows written", rows as u64);
        self.context.count("bytes written", content.len() as u64);
        let path = if partitioned { format!("{}/{name}", self.folder) } else { name };
        task.files.borrow_mut().push((path, Arc::new(content)));
        Ok(())
    }
}
