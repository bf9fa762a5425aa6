//! A block is what a task leaves behind: one blob of Arrow IPC streams, each filed under a key.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::buffer::Buffer;
use arrow::ipc::MetadataVersion;
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::{IpcWriteOptions, StreamWriter};
use bytes::Bytes;
use kindling_types::{Blob, Result};
use serde::{Deserialize, Serialize};

use crate::Batches;
use crate::batches::batch_bytes;

/// Bounds what a reader holds at once.
const SEGMENT_BYTES: u64 = 4 << 20;

/// One IPC stream.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Segment {
    /// The shuffle partition, or the cached column.
    pub key: u32,
    pub range: Range<u64>,
    pub rows: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub blob: Blob,
    /// In order of key and of place.
    pub segments: Vec<Segment>,
}

impl Segment {
    pub fn bytes(&self) -> u64 {
        self.range.end - self.range.start
    }
}

impl Block {
    /// Files each list of batches under its position.
    pub fn write(lists: Vec<Vec<RecordBatch>>) -> Result<Block> {
        let estimate = |batch: &RecordBatch| batch_bytes(batch) * 33 / 32 + 256 + 160 * batch.num_columns() as u64;
        let mut bytes = Vec::with_capacity(lists.iter().flatten().map(estimate).sum::<u64>() as usize);
        let mut segments = Vec::new();
        let options = IpcWriteOptions::try_new(16, false, MetadataVersion::V5)?;
        for (key, list) in (0..).zip(lists) {
            let mut batches = list.into_iter().peekable();
            while let Some(first) = batches.peek() {
                // Readers use buffers in place only if they are aligned.
                bytes.resize(bytes.len().next_multiple_of(16), 0);
                let (start, mut rows) = (bytes.len() as u64, 0);
                let mut writer = StreamWriter::try_new_with_options(&mut bytes, first.schema_ref(), options.clone())?;
                while (writer.get_ref().len() as u64) < start + SEGMENT_BYTES || rows == 0 {
                    let Some(batch) = batches.next() else { break };
                    rows += batch.num_rows() as u64;
                    writer.write(&batch)?;
                }
                writer.finish()?;
                segments.push(Segment { key, range: start..bytes.len() as u64, rows });
            }
        }
        Ok(Block { blob: Arc::new(Bytes::from(bytes)), segments })
    }

    pub fn rows(&self) -> u64 {
        self.segments.iter().map(|segment| segment.rows).sum()
    }

    pub fn with_keys(&self, keys: Range<u32>) -> &[Segment] {
        let place = |key| self.segments.partition_point(|segment| segment.key < key);
        &self.segments[place(keys.start)..place(keys.end)]
    }

    pub fn batches(&self) -> Batches {
        read(self.blob.clone(), self.segments.iter().map(|segment| segment.range.clone()).collect())
    }
}

/// Decodes streams that lie in order in a blob. Neighbours are fetched together, since each fetch is slow.
pub(crate) fn read(blob: Blob, streams: Vec<Range<u64>>) -> Batches {
    let mut streams = streams.into_iter().peekable();
    let fetches = std::iter::from_fn(move || {
        let mut run = vec![streams.next()?];
        let start = run[0].start;
        run.extend(std::iter::from_fn(|| streams.next_if(|next| next.end - start <= SEGMENT_BYTES)));
        Some(fetch(&blob, &run))
    });
    Box::new(fetches.flat_map(|fetched| match fetched {
        Ok(batches) => batches.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    }))
}

fn fetch(blob: &Blob, streams: &[Range<u64>]) -> Result<Vec<RecordBatch>> {
    let start = streams[0].start;
    let fetched = Buffer::from(blob.read(start..streams[streams.len() - 1].end)?);
    let mut batches = Vec::new();
    for stream in streams {
        let mut rest = fetched.slice_with_length((stream.start - start) as usize, (stream.end - stream.start) as usize);
        // SAFETY: `Block::write` made these bytes from valid arrays, and blobs do not change.
        let mut decoder = unsafe { StreamDecoder::new().with_skip_validation(true) };
        while let Some(batch) = decoder.decode(&mut rest)? {
            batches.push(batch);
        }
    }
    Ok(batches)
}
