//! `window()` and `session_window()`, which group rows by time.

use kindling_functions::{Attribute, Expr, Term, coerce};
use kindling_plan::{Operator, Plan};
use kindling_types::time::{CalendarInterval, MICROS_PER_DAY};
use kindling_types::{DataType, Error, Result, Value};

use crate::Resolver;
use crate::attachments::Source;
use crate::expressions::{fields_of, long, structure};
use crate::windows::extended;

const MAX_OVERLAP: i64 = 10_000;

impl Resolver<'_> {
    pub(crate) fn time_window(&mut self, time: &Expr, durations: &[Term]) -> Result<Term> {
        let durations: Vec<_> =
            durations.iter().map(|duration| self.microseconds(&duration.expr)).collect::<Result<_>>()?;
        let (length, slide, start) = match durations[..] {
            [length] => (length, length, 0),
            [length, slide] => (length, slide, 0),
            [length, slide, start] => (length, slide, start),
            _ => {
                return Err(Error::analysis(
                    "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                    "window takes a time and one to three durations.",
                ));
            }
        };
        if length <= 0 || slide <= 0 {
            return Err(Error::analysis(
                "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE",
                "A window's length and slide must be positive.",
            ));
        }
        if slide > length || start.saturating_abs() >= slide {
            let message = "A window's slide cannot exceed its length, and its start must be less than its slide.";
            return Err(Error::analysis("DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION", message));
        }
        let overlap = (length - 1) / slide + 1;
        if overlap > MAX_OVERLAP {
            return Err(Error::Limit(format!("At most {MAX_OVERLAP} time windows can overlap.")));
        }
        let time = self.event_time(time)?;
        let micros = |value: i64| Expr::literal(value, DataType::DayTimeInterval(0, 3));
        let epoch = Expr::literal(start, time.data_type.clone());
        let elapsed = if time.data_type == DataType::Timestamp {
            "unix_micros(t) - unix_micros(epoch)"
        } else {
            "timestampdiff(MICROSECOND, epoch, t)"
        };
        let latest = self.formula(
            &format!("({elapsed}) - pmod({elapsed}, slide)"),
            &[("t", &time), ("epoch", &epoch), ("slide", &long(slide))],
        )?;
        let mut edge = |shift: i64| match time.data_type {
            DataType::Timestamp => self
                .formula("timestamp_micros(latest + shift)", &[("latest", &latest), ("shift", &long(start + shift))]),
            _ => self.formula(
                "timestampadd(MICROSECOND, latest, epoch) + shift",
                &[("latest", &latest), ("epoch", &epoch), ("shift", &micros(shift))],
            ),
        };
        let windows = (0..overlap)
            .map(|back| Ok(span(edge(-back * slide)?, edge(length - back * slide)?)))
            .collect::<Result<Vec<_>>>()?;
        let same = self
            .attachments
            .values()
            .find(|known| matches!(&known.source, Source::TimeWindows(other, _) if *other == windows));
        let expr = match same {
            Some(known) => known.column.to_expr(),
            None => self.promise(
                Attribute::fresh("window", windows[0].data_type.clone(), overlap > 1),
                Source::TimeWindows(windows, time),
            ),
        };
        Ok(Term { expr, text: "window".into(), name: Some("window".into()) })
    }

    pub(crate) fn session_window(&mut self, time: &Expr, gap: &Expr) -> Result<Term> {
        let time = self.event_time(time)?;
        let gap = if gap.data_type == DataType::String {
            coerce(gap.clone(), &DataType::CalendarInterval, self.conf)?
        } else {
            gap.clone()
        };
        let end = self.call("+", [time.clone(), gap])?;
        let same =
            self.attachments.values().find(|known| matches!(&known.source, Source::Session(_, other) if *other == end));
        let expr = match same {
            Some(known) => known.column.to_expr(),
            None => self
                .promise(Attribute::of("session_window", &span(time.clone(), end.clone())), Source::Session(time, end)),
        };
        Ok(Term { expr, text: "session_window".into(), name: Some("session_window".into()) })
    }

    /// Appends each row's session. Sessions that overlap are merged only in an aggregation, within its other keys.
    pub(crate) fn sessions(
        &mut self,
        plan: Plan,
        column: Attribute,
        time: &Expr,
        end: &Expr,
        keys: Option<Vec<Expr>>,
    ) -> Result<Plan> {
        let mut plan = plan.then(Operator::Filter(self.call(">", [end.clone(), time.clone()])?));
        let mut edges = [time.clone(), end.clone()];
        if let Some(keys) = keys {
            let key = structure(keys.into_iter().chain([long(0)]).map(|key| ("key".into(), key)));
            let names = [("t", time), ("e", end), ("k", &key)];
            let earlier = "PARTITION BY k ORDER BY t ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING";
            let starts = format!("CASE WHEN t <= max(e) OVER ({earlier}) THEN NULL ELSE t END");
            let start = format!("max({starts}) OVER (PARTITION BY k ORDER BY t)");
            edges = [
                self.formula(&start, &names)?,
                self.formula(&format!("max(e) OVER (PARTITION BY k, {start})"), &names)?,
            ];
            plan = self.compute_windows(plan, &mut edges)?;
        }
        let [start, end] = edges;
        Ok(extended(plan, vec![(column, span(start, end))]))
    }

    fn event_time(&mut self, time: &Expr) -> Result<Expr> {
        match &time.data_type {
            DataType::Timestamp | DataType::TimestampNtz => Ok(time.clone()),
            DataType::Struct(_) if fields_of(time).len() == 2 => self.formula("window_time(w)", &[("w", time)]),
            DataType::String | DataType::Date | DataType::Null => coerce(time.clone(), &DataType::Timestamp, self.conf),
            other => Err(Error::analysis(
                "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                format!("A window needs a timestamp, not {}.", other.sql()),
            )),
        }
    }

    fn microseconds(&self, duration: &Expr) -> Result<i64> {
        match duration.constant(self.conf)? {
            Some(Value::Int(micros)) if !matches!(duration.data_type, DataType::YearMonthInterval(..)) => Ok(micros),
            Some(Value::String(text)) => match CalendarInterval::parse(&text) {
                Ok(interval) if interval.months == 0 => {
                    Ok(i64::from(interval.days).saturating_mul(MICROS_PER_DAY).saturating_add(interval.micros))
                }
                _ => Err(Error::analysis(
                    "CANNOT_PARSE_INTERVAL",
                    format!("'{text}' is not a duration in weeks or smaller units."),
                )),
            },
            _ => Err(Error::analysis("", "A window's durations must be constant strings or day-time intervals.")),
        }
    }
}

fn span(start: Expr, end: Expr) -> Expr {
    structure([("start".into(), Expr { nullable: true, ..start }), ("end".into(), Expr { nullable: true, ..end })])
}
