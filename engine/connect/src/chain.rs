//! `Relation`, which decodes its chain of inputs in a loop.
//!
//! Each DataFrame call nests one message in the next. The generated decoder recurses, and overflows a browser's call
//! stack at about 800 calls.

use prost::bytes::{Buf, BufMut};
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, message};
use prost::{DecodeError, Message};

use crate::relation::RelType;
use crate::{RelationCommon, RelationFields};

const COMMON_TAG: u32 = 1;
const INPUT_TAG: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Relation {
    pub common: Option<RelationCommon>,
    pub rel_type: Option<RelType>,
}

/// The kinds of relation that people chain: each one's tag, and its field that holds the input.
macro_rules! steps {
    ($($tag:literal => $kind:ident.$input:ident,)*) => {
        fn is_step(tag: u32) -> bool {
            matches!(tag, $($tag)|*)
        }

        fn step_without_input<'a>(tag: u32, body: &'a [u8], input: &mut Option<&'a [u8]>) -> Result<Option<RelType>, DecodeError> {
            Ok(match tag {
                $($tag => Some(RelType::$kind(without_input(body, input)?)),)*
                _ => None,
            })
        }

        fn attach(step: &mut Relation, input: Relation) {
            match &mut step.rel_type {
                $(Some(RelType::$kind(step)) => step.$input = Some(Box::new(input)),)*
                _ => {}
            }
        }
    };
}

steps! {
    3 => Project.input,
    4 => Filter.input,
    5 => Join.left,
    6 => SetOp.left_input,
    7 => Sort.input,
    8 => Limit.input,
    9 => Aggregate.input,
    12 => Sample.input,
    13 => Offset.input,
    14 => Deduplicate.input,
    16 => SubqueryAlias.input,
    17 => Repartition.input,
    18 => ToDf.input,
    19 => WithColumnsRenamed.input,
    21 => Drop.input,
    23 => WithColumns.input,
    24 => Hint.input,
    26 => ToSchema.input,
    27 => RepartitionByExpression.input,
    28 => MapPartitions.input,
    90 => FillNa.input,
    91 => DropNa.input,
    92 => Replace.input,
}

/// Takes a nested message's bytes. If they are malformed it takes nothing, and the generated decoder says why.
fn nested<'a>(wire_type: WireType, bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let mut rest = Some(*bytes).filter(|_| wire_type == WireType::LengthDelimited)?;
    let length = usize::try_from(decode_varint(&mut rest).ok()?).ok()?;
    let body;
    (body, *bytes) = rest.split_at_checked(length)?;
    Some(body)
}

fn without_input<'a, M: Message + Default>(mut body: &'a [u8], input: &mut Option<&'a [u8]>) -> Result<M, DecodeError> {
    let mut step = M::default();
    while !body.is_empty() {
        let (tag, wire_type) = decode_key(&mut body)?;
        match (tag == INPUT_TAG).then(|| nested(wire_type, &mut body)).flatten() {
            Some(bytes) => *input = Some(bytes),
            // The buffer's type is that of `Message::decode`, so that the decoders are compiled once.
            None => step.merge_field(tag, wire_type, &mut &mut body, DecodeContext::default())?,
        }
    }
    Ok(step)
}

impl Relation {
    /// Decodes a step, and then every input below it.
    fn merge_chain(&mut self, tag: u32, body: &[u8]) -> Result<(), DecodeError> {
        let (mut below, mut input) = (Vec::new(), None);
        self.rel_type = step_without_input(tag, body, &mut input)?;
        while let Some(mut bytes) = input.take() {
            let mut relation = Relation::default();
            while !bytes.is_empty() {
                let (tag, wire_type) = decode_key(&mut bytes)?;
                match is_step(tag).then(|| nested(wire_type, &mut bytes)).flatten() {
                    Some(body) => relation.rel_type = step_without_input(tag, body, &mut input)?,
                    None => relation.merge_other(tag, wire_type, &mut &mut bytes)?,
                }
            }
            below.push(relation);
        }
        let joined = below.into_iter().rev().reduce(|input, mut step| {
            attach(&mut step, input);
            step
        });
        if let Some(input) = joined {
            attach(self, input);
        }
        Ok(())
    }

    fn merge_other(&mut self, tag: u32, wire_type: WireType, buf: &mut impl Buf) -> Result<(), DecodeError> {
        let mut fields = RelationFields { common: self.common.take(), rel_type: self.rel_type.take() };
        fields.merge_field(tag, wire_type, buf, DecodeContext::default())?;
        (self.common, self.rel_type) = (fields.common, fields.rel_type);
        Ok(())
    }
}

impl Message for Relation {
    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buf: &mut impl Buf,
        _: DecodeContext,
    ) -> Result<(), DecodeError> {
        let mut rest = buf.chunk();
        let Some(body) = is_step(tag).then(|| nested(wire_type, &mut rest)).flatten() else {
            return self.merge_other(tag, wire_type, buf);
        };
        self.merge_chain(tag, body)?;
        buf.advance(buf.chunk().len() - rest.len());
        Ok(())
    }

    fn encode_raw(&self, buf: &mut impl BufMut) {
        self.common.iter().for_each(|common| message::encode(COMMON_TAG, common, buf));
        self.rel_type.iter().for_each(|kind| kind.encode(buf));
    }

    fn encoded_len(&self) -> usize {
        let common = self.common.as_ref().map_or(0, |common| message::encoded_len(COMMON_TAG, common));
        common + self.rel_type.as_ref().map_or(0, RelType::encoded_len)
    }

    fn clear(&mut self) {
        *self = Relation::default();
    }
}
