use kindling_connect::relation::RelType;
use kindling_connect::{Join, Limit, Range, Relation, RelationCommon};
use prost::Message;

fn chain(steps: i32) -> Relation {
    let relation = |id: i32, kind| Relation {
        common: Some(RelationCommon { plan_id: Some(id.into()), ..Default::default() }),
        rel_type: Some(kind),
    };
    let range = || relation(0, RelType::Range(Range { end: 5, ..Default::default() }));
    (1..=steps).fold(range(), |input, id| {
        let input = Some(Box::new(input));
        relation(
            id,
            match id % 2 {
                0 => RelType::Limit(Box::new(Limit { input, limit: id })),
                _ => {
                    RelType::Join(Box::new(Join { left: input, right: Some(Box::new(range())), ..Default::default() }))
                }
            },
        )
    })
}

fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

#[test]
fn a_long_chain_decodes_on_a_small_stack() {
    with_stack(256 << 20, || {
        let sent = chain(2000);
        let bytes = sent.encode_to_vec();
        assert!(with_stack(512 << 10, || Relation::decode(&*bytes)).unwrap() == sent);
    });
}

#[test]
fn a_cut_message_is_never_taken_for_the_whole() {
    let sent = chain(4);
    let bytes = sent.encode_to_vec();
    assert!((0..bytes.len()).all(|length| Relation::decode(&bytes[..length]).ok().as_ref() != Some(&sent)));
}
