use kindling_types::*;
use crate::*;
pub fn scan(_: &Step, _: &[(pending::FileRange, usize)], _: &[Blob], _: &Context) -> Result<Batches> { Err(Error::unsupported("scans")) }
pub fn write(_: &kindling_plan::Write, _: Input, _: &Context) -> Result<Batches> { Err(Error::unsupported("writes")) }
