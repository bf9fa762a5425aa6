//! Generates the messages from the pinned client's own descriptors, so the two cannot disagree.

use prost::Message;

const DESCRIPTORS: &str = "descriptors.binpb";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={DESCRIPTORS}");
    let bytes = std::fs::read(DESCRIPTORS).map_err(|_| format!("{DESCRIPTORS} is missing: run `cargo xtask fetch`"))?;
    prost_build::Config::new().bytes(["."]).compile_fds(prost_types::FileDescriptorSet::decode(&*bytes)?)?;
    Ok(())
}
