//! Compression of whole text files, which the file's extension names.

use std::io::{self, Cursor, Read, Write};

use bytes::{Buf, Bytes};
use kindling_types::{Blob, Error, Exception, Result};

use crate::options::Settings;

/// Reading a browser's Blob has a high fixed cost.
const READ_BYTES: u64 = 1 << 20;
/// The most that Hadoop's readers take in one block, with room to spare.
const BLOCK_BYTES: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    None,
    Gzip,
    Deflate,
    Bzip2,
    Snappy,
    Lz4,
    Zstd,
}

const CODECS: [(Codec, &str, &str); 6] = [
    (Codec::Gzip, "gzip", ".gz"),
    (Codec::Deflate, "deflate", ".deflate"),
    (Codec::Bzip2, "bzip2", ".bz2"),
    (Codec::Snappy, "snappy", ".snappy"),
    (Codec::Lz4, "lz4", ".lz4"),
    (Codec::Zstd, "", ".zst"),
];

impl Codec {
    pub fn of_path(path: &str) -> Codec {
        CODECS.iter().find(|codec| path.ends_with(codec.2)).map_or(Codec::None, |codec| codec.0)
    }

    pub fn for_writing(settings: Settings) -> Result<Codec> {
        let name = settings.get("compression").or(settings.get("codec")).unwrap_or("none").to_ascii_lowercase();
        let short =
            name.strip_prefix("org.apache.hadoop.io.compress.").and_then(|x| x.strip_suffix("codec")).unwrap_or(&name);
        match CODECS.iter().find(|codec| codec.1 == short && codec.0 != Codec::Zstd) {
            Some(codec) => Ok(codec.0),
            None if matches!(short, "none" | "uncompressed") => Ok(Codec::None),
            None => Err(unavailable(&name, "bzip2, deflate, uncompressed, snappy, none, lz4, gzip")),
        }
    }

    pub fn extension(self) -> &'static str {
        CODECS.iter().find(|codec| codec.0 == self).map_or("", |codec| codec.2)
    }

    /// Only an uncompressed file can be opened past its start.
    pub fn open(self, content: &Blob, start: u64) -> Result<Box<dyn Read + Send>> {
        let raw = BlobReader { content: content.clone(), position: start, pending: Bytes::new() };
        Ok(match self {
            Codec::None => Box::new(raw),
            Codec::Gzip => Box::new(flate2::read::MultiGzDecoder::new(raw)),
            Codec::Deflate => Box::new(flate2::read::ZlibDecoder::new(raw)),
            Codec::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(raw)),
            Codec::Zstd => Box::new(zstd::Decoder::new(raw).map_err(damaged)?),
            Codec::Snappy | Codec::Lz4 => Box::new(BlockReader { raw, codec: self, block: Cursor::default(), left: 0 }),
        })
    }

    pub fn compressor(self) -> Compressor {
        let level = flate2::Compression::default();
        match self {
            Codec::Gzip => Compressor::Gzip(flate2::write::GzEncoder::new(vec![], level)),
            Codec::Deflate => Compressor::Deflate(flate2::write::ZlibEncoder::new(vec![], level)),
            Codec::Bzip2 => Compressor::Bzip2(bzip2::write::BzEncoder::new(vec![], bzip2::Compression::best())),
            Codec::Snappy | Codec::Lz4 => Compressor::Blocks(self, vec![]),
            Codec::None | Codec::Zstd => Compressor::Plain(vec![]),
        }
    }
}

pub enum Compressor {
    Plain(Vec<u8>),
    Gzip(flate2::write::GzEncoder<Vec<u8>>),
    Deflate(flate2::write::ZlibEncoder<Vec<u8>>),
    Bzip2(bzip2::write::BzEncoder<Vec<u8>>),
    Blocks(Codec, Vec<u8>),
}

impl Compressor {
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Compressor::Plain(out) => out.write_all(bytes),
            Compressor::Gzip(out) => out.write_all(bytes),
            Compressor::Deflate(out) => out.write_all(bytes),
            Compressor::Bzip2(out) => out.write_all(bytes),
            Compressor::Blocks(codec, out) => bytes.chunks(BLOCK_BYTES).try_for_each(|block| {
                let packed = match codec {
                    Codec::Snappy => snap::raw::Encoder::new().compress_vec(block)?,
                    _ => lz4_flex::block::compress(block),
                };
                out.extend([block.len(), packed.len()].into_iter().flat_map(|length| (length as u32).to_be_bytes()));
                out.write_all(&packed)
            }),
        }
    }

    pub fn finish(self) -> io::Result<Vec<u8>> {
        match self {
            Compressor::Plain(out) | Compressor::Blocks(_, out) => Ok(out),
            Compressor::Gzip(out) => out.finish(),
            Compressor::Deflate(out) => out.finish(),
            Compressor::Bzip2(out) => out.finish(),
        }
    }
}

pub fn unavailable(name: &str, available: &str) -> Error {
    let message = format!("The codec {name} is not available. Available codecs are {available}.");
    Error::spark(Exception::IllegalArgument, "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION", message)
}

/// A failure to read bytes, which `ignoreCorruptFiles` may pass over.
pub fn damaged(error: io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(|other| Error::spark(Exception::Runtime, "", other.to_string()))
}

struct BlobReader {
    content: Blob,
    position: u64,
    pending: Bytes,
}

impl Read for BlobReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.pending.is_empty() && self.position < self.content.size() {
            let end = self.content.size().min(self.position + READ_BYTES);
            self.pending = self.content.read(self.position..end).map_err(io::Error::other)?;
            self.position = end;
        }
        (&mut self.pending).reader().read(buffer)
    }
}

/// Hadoop's framing: a block's plain length, then its compressed pieces, each after its own length.
struct BlockReader {
    raw: BlobReader,
    codec: Codec,
    block: Cursor<Vec<u8>>,
    /// Plain bytes of the block that are still to come.
    left: usize,
}

impl BlockReader {
    fn length(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.raw.read_exact(&mut bytes)?;
        let length = u32::from_be_bytes(bytes) as usize;
        if length > 64 << 20 { Err(io::Error::other("The file is not in Hadoop's block format.")) } else { Ok(length) }
    }
}

impl Read for BlockReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.block.has_remaining() {
            if self.left == 0 {
                if self.raw.pending.is_empty() && self.raw.position == self.raw.content.size() {
                    return Ok(0);
                }
                self.left = self.length()?;
                continue;
            }
            let (mut packed, mut plain) = (vec![0; self.length()?], vec![0; self.left]);
            self.raw.read_exact(&mut packed)?;
            let length = match self.codec {
                Codec::Snappy => snap::raw::Decoder::new().decompress(&packed, &mut plain)?,
                _ => lz4_flex::block::decompress_into(&packed, &mut plain).map_err(io::Error::other)?,
            };
            plain.truncate(length);
            (self.block, self.left) = (Cursor::new(plain), self.left - length);
        }
        self.block.read(buffer)
    }
}
