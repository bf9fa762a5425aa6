//! Share links: `link=1.` and then, compressed with zlib and in URL-safe Base64, one line of JSON and the files' bytes.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use kindling_protocol::is_inside;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Serialize};

use crate::{Attachment, Bundle, Kind, Notebook};

pub const PREFIX: &str = "link=";
const VERSION: u32 = 1;
/// Some chat and mail tools cut longer links.
pub const CHAT_LENGTH: usize = 2_000;
/// Larger files stay out of a link.
pub const MAX_FILE_BYTES: u64 = 100_000;
/// What a link may expand to.
pub const MAX_BYTES: usize = 1_000_000;
pub const MAX_CELLS: usize = 1_000;

#[derive(Serialize, Deserialize)]
struct Header {
    title: String,
    executors: Option<u32>,
    cells: Vec<(Kind, String)>,
    files: Vec<(String, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkError {
    CutOff,
    Damaged,
    Newer,
    TooLarge,
}

impl std::fmt::Display for LinkError {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            LinkError::CutOff => "This link is cut off. Copy all of it, or ask its sender for the notebook as a file.",
            LinkError::Damaged => "This link is damaged. Ask its sender for a new one, or for the notebook as a file.",
            LinkError::Newer => "This link was made by a newer version of Kindling. Open it on the site that made it.",
            LinkError::TooLarge => "A link may hold at most 1 MB and 1,000 cells, and this notebook is larger.",
        })
    }
}

/// The URL's fragment, without `#`.
pub fn encode(Bundle { notebook, files }: &Bundle) -> Result<String, LinkError> {
    let header = Header {
        title: notebook.title.clone(),
        executors: notebook.executors,
        cells: notebook.cells.iter().map(|cell| (cell.kind, cell.source.clone())).collect(),
        files: files.iter().map(|file| (file.path.clone(), file.bytes.len())).collect(),
    };
    let mut bytes = serde_json::to_vec(&header).expect("the header has no maps");
    bytes.push(b'\n');
    bytes.extend(files.iter().flat_map(|file| &file.bytes));
    if bytes.len() > MAX_BYTES || header.cells.len() > MAX_CELLS {
        return Err(LinkError::TooLarge);
    }
    Ok(format!("{PREFIX}{VERSION}.{}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(&bytes, 9))))
}

pub fn decode(fragment: &str) -> Result<Bundle, LinkError> {
    let link = fragment.strip_prefix(PREFIX).ok_or(LinkError::Damaged)?;
    let (version, payload) = link.split_once('.').ok_or(LinkError::CutOff)?;
    if version.parse::<u32>().map_err(|_| LinkError::Damaged)? > VERSION {
        return Err(LinkError::Newer);
    }
    let packed = URL_SAFE_NO_PAD.decode(payload).map_err(|error| match error {
        base64::DecodeError::InvalidByte(..) | base64::DecodeError::InvalidPadding => LinkError::Damaged,
        _ => LinkError::CutOff,
    })?;
    let bytes = decompress_to_vec_zlib_with_limit(&packed, MAX_BYTES).map_err(|error| match error.status {
        TINFLStatus::HasMoreOutput => LinkError::TooLarge,
        TINFLStatus::NeedsMoreInput | TINFLStatus::FailedCannotMakeProgress => LinkError::CutOff,
        _ => LinkError::Damaged,
    })?;

    let end = bytes.iter().position(|byte| *byte == b'\n').ok_or(LinkError::Damaged)?;
    let header: Header = serde_json::from_slice(&bytes[..end]).map_err(|_| LinkError::Damaged)?;
    if header.cells.len() > MAX_CELLS {
        return Err(LinkError::TooLarge);
    }
    let mut rest = &bytes[end + 1..];
    let mut files = Vec::new();
    for (path, length) in header.files {
        let (bytes, tail) = rest.split_at_checked(length).filter(|_| is_inside(&path)).ok_or(LinkError::Damaged)?;
        files.push(Attachment { path, bytes: bytes.to_vec() });
        rest = tail;
    }
    Ok(Bundle { notebook: Notebook::new(&header.title, header.cells).with_executors(header.executors), files })
}
