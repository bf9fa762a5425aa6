use std::collections::HashMap;
use kindling_types::*;
pub type FileRange = u64;
pub struct Split { pub range: FileRange, pub content: Blob }
pub fn splits(_: &kindling_formats::FileRelation, _: &SqlConf) -> Vec<Vec<Split>> { vec![] }
pub fn operator_ids(_: &kindling_plan::Plan, _: &SqlConf) -> HashMap<usize, u32> { HashMap::new() }
