//! Generates the messages from the pinned client's own descriptors, so the two cannot disagree.

use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorSet};

const DESCRIPTORS: &str = "descriptors.binpb";

/// Each of these messages gains a variant for what only SQL text can say: see `src/syntax.rs`.
const EXTENDED: [(&str, &str); 2] = [("Relation", "Clause"), ("Expression", "Phrase")];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={DESCRIPTORS}");
    let bytes = std::fs::read(DESCRIPTORS).map_err(|_| format!("{DESCRIPTORS} is missing: run `cargo xtask fetch`"))?;
    let mut descriptors = FileDescriptorSet::decode(&*bytes)?;
    let mut config = prost_build::Config::new();
    for (host, variant) in EXTENDED {
        let path = format!(".spark.connect.{variant}");
        for file in &mut descriptors.file {
            let Some(message) = file.message_type.iter_mut().find(|message| message.name() == host) else { continue };
            message.field.push(FieldDescriptorProto {
                name: Some(variant.to_lowercase()),
                number: Some(100_000),
                label: Some(Label::Optional.into()),
                r#type: Some(Type::Message.into()),
                type_name: Some(path.clone()),
                oneof_index: Some(0),
                ..Default::default()
            });
            file.message_type.push(DescriptorProto { name: Some(variant.into()), ..Default::default() });
        }
        config.extern_path(path, format!("crate::syntax::Parsed<crate::syntax::{variant}>"));
    }
    config.bytes(["."]).compile_fds(descriptors)?;
    // `src/chain.rs` has its own `Relation`, which takes the generated one's place.
    let generated = std::path::Path::new(&std::env::var("OUT_DIR")?).join("spark.connect.rs");
    let source = std::fs::read_to_string(&generated)?;
    std::fs::write(generated, source.replace("pub struct Relation {", "pub struct RelationFields {"))?;
    Ok(())
}
