//! The operators.
#![allow(dead_code)]
pub(crate) mod sources;
use kindling_types::*;
use crate::*;
pub(crate) fn build(_: &Step, _: Vec<Input>, _: &Context) -> Result<Batches> { Err(Error::unsupported("this operator")) }
pub(crate) fn calls_python(_: &kindling_plan::Operator) -> bool { false }
pub(crate) fn limit(batches: Batches, _: u64, _: Option<u64>) -> Batches { batches }
pub(crate) mod sink { use super::*; pub fn drain(_: &packet::Sink, _: Input, _: &Context) -> Result<(block::Block, Vec<bytes::Bytes>)> { Err(Error::unsupported("running tasks")) } }
pub(crate) mod files { use super::*; pub fn scan(_: &Step, _: &[(pending::FileRange, usize)], _: &[Blob], _: &Context) -> Result<Batches> { Err(Error::unsupported("scans")) } }
pub(crate) mod aggregate { use super::*; use kindling_functions::*; pub fn observed(_: &[(Attribute, Expr)], _: &[(String, Expr)], _: Batches, _: &Context) -> Result<(Vec<Field>, arrow::array::RecordBatch)> { Err(Error::unsupported("observe")) } }
