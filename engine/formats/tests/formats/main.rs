mod damaged_input;
mod read_line;
mod scans;

use std::sync::Arc;

use arrow::array::RecordBatch;
use bytes::Bytes;
use kindling_formats::{FileRelation, Filter, Format, Options, discover, read, splits};
use kindling_types::{Blob, DataType, Error, Field, FileInfo, FileSystem, Result, SqlConf};

/// A file system with one file, whatever it is called.
struct OneFile(Bytes);

impl FileSystem for OneFile {
    fn working_folder(&self) -> String {
        "/home".into()
    }

    fn info(&self, path: &str) -> Result<Option<FileInfo>> {
        Ok(Some(FileInfo { path: path.into(), is_folder: false, size: self.0.len() as u64, modified: 0 }))
    }

    fn open(&self, _: &str) -> Result<Blob> {
        Ok(Arc::new(self.0.clone()))
    }

    fn list(&self, _: &str) -> Result<Vec<FileInfo>> {
        Err(Error::internal("there are no folders"))
    }

    fn make_folder(&self, _: &str) -> Result<()> {
        Err(Error::internal("read only"))
    }

    fn write(&self, path: &str, _: Blob) -> Result<()> {
        self.make_folder(path)
    }

    fn rename(&self, from: &str, _: &str) -> Result<()> {
        self.make_folder(from)
    }

    fn remove(&self, path: &str) -> Result<()> {
        self.make_folder(path)
    }
}

fn fields(schema: &str) -> Vec<Field> {
    let Ok(DataType::Struct(fields)) = DataType::parse_schema(schema) else { panic!("{schema} is no schema") };
    fields.to_vec()
}

fn options(pairs: &[(&str, &str)]) -> Options {
    pairs.iter().map(|(name, value)| (name.to_lowercase(), value.to_string())).collect()
}

fn open(name: &str, format: Format, content: &[u8], pairs: &[(&str, &str)]) -> Result<FileRelation> {
    discover(&OneFile(content.to_vec().into()), format, &[name.into()], options(pairs), None, &SqlConf::default())
}

/// In the order of the file.
fn scan(relation: &FileRelation, filters: &[Filter], conf: &SqlConf) -> Result<Vec<RecordBatch>> {
    let (mut parts, mut batches) = (splits(relation, conf).concat(), Vec::new());
    parts.sort_by_key(|split| split.range.start);
    for split in parts {
        for batch in read(relation, &split, &relation.columns(), filters, conf)? {
            batches.push(batch?);
        }
    }
    Ok(batches)
}
