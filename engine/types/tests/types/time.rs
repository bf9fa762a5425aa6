use kindling_types::time::*;
use rand::prelude::*;

fn text_from(random: &mut StdRng, pieces: &[&str]) -> String {
    (0..random.random_range(0..9)).map(|_| *pieces.choose(random).unwrap()).collect()
}

fn format_date(days: i32) -> String {
    let mut text = String::new();
    write_date(&mut text, days);
    text
}

#[test]
fn every_date_survives_its_text() {
    let mut random = StdRng::seed_from_u64(1);
    for days in [i32::MIN, -719_529, -1, 0, 2_932_897, i32::MAX].into_iter().chain((0..2000).map(|_| random.random())) {
        assert_eq!(parse_date(&format_date(days)), Some(days));
    }
    assert_eq!(format_date(19_782), "2024-02-29");
}

#[test]
fn every_timestamp_survives_its_text() {
    let mut random = StdRng::seed_from_u64(2);
    for local in [i64::MIN, -1, i64::MAX].into_iter().chain((0..2000).map(|_| random.random())) {
        assert_eq!(parse_timestamp_ntz(&format_timestamp_ntz(local), false), Some(local));
    }
}

#[test]
fn gaps_move_forward_and_overlaps_take_the_earlier_instant() {
    let zone = Zone::parse("America/Los_Angeles").unwrap();
    let in_utc = |text| format_timestamp_ntz(parse_timestamp(text, zone, 0).unwrap());
    assert_eq!(in_utc("2024-03-10 02:30:00"), "2024-03-10 10:30:00");
    assert_eq!(in_utc("2024-11-03 01:30:00"), "2024-11-03 08:30:00");
    assert_eq!(in_utc("2500-07-01 00:00:00"), "2500-07-01 07:00:00");
    assert_eq!(in_utc("2024-07-01T00:00:00.5+9:00"), "2024-06-30 15:00:00.5");
}

#[test]
fn patterns_read_what_they_print() {
    let zone = Zone::parse("Asia/Seoul").unwrap();
    for (pattern, expected) in [
        ("yyyyMMddHHmmss", "20240229130509"),
        ("d MMMM yy, h:mm:ss a XXX", "29 February 24, 1:05:09 PM +09:00"),
        ("yyyy'년' DDD kk.mm.ss[.SSS] VV", "2024년 060 13.05.09.000 Asia/Seoul"),
    ] {
        let instant = parse_timestamp("2024-02-29 13:05:09", zone, 0).unwrap();
        let mut text = String::new();
        Pattern::for_formatting(pattern).unwrap().write_instant(&mut text, instant, zone).unwrap();
        assert_eq!(text, expected);
        assert_eq!(Pattern::for_parsing(pattern).unwrap().parse(&text).unwrap().instant(zone), Some(instant));
    }
}

#[test]
fn intervals_read_what_they_print() {
    for micros in [i64::MIN, -1, 0, 93_784_500_000, i64::MAX] {
        assert_eq!(parse_day_time(&format_day_time(micros, 0, 3), 0, 3), Ok(micros));
    }
    assert_eq!(format_year_month(parse_year_month("-1-2", 0, 1).unwrap(), 0, 1), "INTERVAL '-1-2' YEAR TO MONTH");
    let interval = CalendarInterval::parse("interval 14 months 1 week - 1.5 seconds").unwrap();
    assert_eq!(interval.to_string(), "1 years 2 months 7 days -1.5 seconds");
}

#[test]
fn no_pattern_or_text_panics() {
    let mut random = StdRng::seed_from_u64(3);
    let letters = [
        "yyyy", "y", "M", "MMM", "d", "D", "H", "h", "S", "X", "Z", "O", "z", "VV", "G", "a", "[", "]", "'", "-", "년",
    ];
    let pieces = [
        "2024",
        "99999999999999999999",
        "0",
        "1",
        "-",
        "+",
        ":",
        ".",
        " ",
        "T",
        "Z",
        "GMT",
        "년",
        "'",
        "interval",
        "days",
    ];
    let zone = Zone::parse("America/New_York").unwrap();
    let mut read = 0;
    for _ in 0..20_000 {
        let text = text_from(&mut random, &pieces);
        if let Ok(pattern) = Pattern::for_parsing(&text_from(&mut random, &letters)) {
            read += usize::from(pattern.parse(&text).is_ok_and(|parsed| parsed.instant(zone).is_some()));
            _ = pattern.write_instant(&mut String::new(), random.random(), zone);
        }
        _ = (parse_date(&text), parse_timestamp(&text, zone, 0), parse_time(&text), Zone::find(&text));
        _ = (parse_day_time(&text, 0, 3), parse_year_month(&text, 0, 1), parse_interval_literal(&text));
    }
    assert!(read > 0);
}
