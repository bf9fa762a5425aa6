use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use kindling_notebook::Bundle;
use kindling_notebook::link::{LinkError, MAX_BYTES, decode, encode};
use rand::Rng;

use crate::{jumble, python, sample, seeded};

fn link_to(payload: &[u8]) -> String {
    format!("link=1.{}", URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(payload, 1)))
}

#[test]
fn a_link_holds_cells_settings_and_files() {
    assert_eq!(decode(&encode(&sample()).unwrap()), Ok(sample()));
}

#[test]
fn a_link_of_version_1_opens() {
    assert_eq!(decode(include_str!("samples/link-1.txt").trim()), Ok(sample()));
}

#[test]
fn a_link_cut_anywhere_says_so() {
    let link = encode(&sample()).unwrap();
    for length in "link=".len()..link.len() {
        assert_eq!(decode(&link[..length]), Err(LinkError::CutOff), "at {length}");
    }
}

#[test]
fn a_changed_character_never_gives_other_code() {
    let (link, mut random) = (encode(&sample()).unwrap(), seeded(1));
    for _ in 0..3_000 {
        let mut bytes = link.clone().into_bytes();
        bytes[random.random_range(0..link.len())] = random.random_range(b' '..=b'~');
        assert!(decode(&String::from_utf8(bytes).unwrap()).ok().is_none_or(|bundle| bundle == sample()));
    }
}

#[test]
fn a_newer_link_says_so() {
    assert_eq!(decode("link=2.anything"), Err(LinkError::Newer));
}

#[test]
fn the_size_limit_holds_both_ways() {
    assert_eq!(decode(&link_to(&vec![b' '; MAX_BYTES + 1])), Err(LinkError::TooLarge));
    let bundle = |sources: &[&str]| Bundle { notebook: python(sources), files: Vec::new() };
    assert_eq!(encode(&bundle(&[&"x".repeat(MAX_BYTES)])), Err(LinkError::TooLarge));
    assert_eq!(encode(&bundle(&[""; 1_001])), Err(LinkError::TooLarge));
}

#[test]
fn files_stay_inside_the_working_directory_and_the_link() {
    for file in [r#"["../x",1]"#, r#"["/x",1]"#, r#"["",1]"#, r#"["x",2]"#] {
        let payload = format!("{{\"title\":\"\",\"executors\":null,\"cells\":[],\"files\":[{file}]}}\n!");
        assert_eq!(decode(&link_to(payload.as_bytes())), Err(LinkError::Damaged), "{file}");
    }
}

#[test]
fn a_link_cannot_ask_for_a_thousand_executors() {
    let link = link_to(b"{\"title\":\"\",\"executors\":1000,\"cells\":[],\"files\":[]}\n");
    assert_eq!(decode(&link).unwrap().notebook.executors, None);
}

#[test]
fn jumbled_content_is_refused() {
    let mut random = seeded(2);
    for _ in 0..500 {
        let payload = jumble(&mut random, &["{", "}", "[", "]", "\"cells\":", "\"files\":", "\n", "1e99", ",", "한"]);
        assert_eq!(decode(&link_to(payload.as_bytes())), Err(LinkError::Damaged));
    }
}
