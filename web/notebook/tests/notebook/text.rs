use kindling_notebook::output::as_printed;
use kindling_notebook::text::{bytes, count, counted, duration, ticks, width_runs};

#[test]
fn figures_are_short() {
    assert_eq!(
        [count(0), count(336_776), counted(1, "row"), counted(2, "batch")],
        ["0", "336,776", "1 row", "2 batches"]
    );
    assert_eq!([bytes(999), bytes(1_500), bytes(999_999), bytes(42_000_000)], ["999 B", "1.5 KB", "1.0 MB", "42 MB"]);
    assert_eq!(
        [duration(0.25), duration(12.4), duration(999.9), duration(61_000.0)],
        ["0.2 ms", "12 ms", "1.0 s", "61 s"]
    );
}

#[test]
fn ticks_are_round_and_reach_the_largest_value() {
    assert_eq!(ticks(730.0), [0.0, 200.0, 400.0, 600.0, 800.0]);
    assert_eq!([ticks(0.0), ticks(f64::NAN), ticks(-1.0)].map(|ticks| ticks[ticks.len() - 1]), [1.0; 3]);
}

#[test]
fn wide_characters_take_two_columns() {
    assert_eq!(width_runs("|서울 é|"), [("|", None), ("서울", Some(4)), (" é|", None)]);
}

#[test]
fn terminal_codes_are_resolved() {
    assert_eq!(as_printed("\u{1b}[31mred\u{1b}[0m\r\n10%\r99%\n"), "red\n99%");
}
