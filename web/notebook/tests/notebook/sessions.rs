use kindling_notebook::session::{Action, Activity, Edit, Effect, Session};
use kindling_protocol::{CellError, Output, Place};
use serde_json::json;

use crate::{python, sources};

/// The code that a step starts.
pub fn started(effects: Vec<Effect>) -> Option<String> {
    effects.into_iter().find_map(|effect| if let Effect::Start(job) = effect { Some(job.cell.source) } else { None })
}

pub fn finish(session: &mut Session, result: Result<(), CellError>) -> Vec<Effect> {
    session.step(Action::Finished { result, milliseconds: 1.0 })
}

fn edit(session: &mut Session, edit: Edit) -> Vec<Effect> {
    session.step(Action::Edit(edit))
}

#[test]
fn run_all_goes_in_order_and_ends_at_an_error() {
    let mut session = Session::new(python(&["a", "b", "c"]), None);
    assert_eq!(started(session.step(Action::RunAll)).unwrap(), "a");
    assert_eq!([session.activity("c0"), session.activity("c1")], [Activity::Running, Activity::Queued]);
    assert_eq!(started(finish(&mut session, Ok(()))).unwrap(), "b");
    let error = CellError { place: Some(Place { cell: "c0".into(), line: 3 }), ..CellError::new("ValueError", "bad") };
    assert_eq!(started(finish(&mut session, Err(error))), None);
    assert_eq!(session.activity("c2"), Activity::Idle);
    assert_eq!(session.errors_in("c0"), [(3, "bad")]);
}

#[test]
fn a_waiting_cell_runs_as_it_is_by_then() {
    let mut session = Session::new(python(&["a", "b", "c"]), None);
    session.step(Action::RunAll);
    edit(&mut session, Edit::Delete("c1".into()));
    edit(&mut session, Edit::Source { cell: "c2".into(), source: "C".into() });
    assert_eq!(started(finish(&mut session, Ok(()))).unwrap(), "C");
}

#[test]
fn stop_interrupts_and_empties_the_queue() {
    let mut session = Session::new(python(&["a", "b"]), None);
    session.step(Action::RunAll);
    assert_eq!(session.step(Action::Stop), [Effect::Interrupt]);
    assert_eq!(started(finish(&mut session, Ok(()))), None);
}

#[test]
fn deletions_are_undone_in_place() {
    let mut session = Session::new(python(&["a", "b", "c"]), None);
    edit(&mut session, Edit::Move { cell: "c0".into(), by: -1 });
    edit(&mut session, Edit::Move { cell: "c0".into(), by: 1 });
    edit(&mut session, Edit::Delete("c0".into()));
    edit(&mut session, Edit::Delete("c1".into()));
    assert_eq!(sources(&session.notebook), ["c"]);
    edit(&mut session, Edit::UndoDelete);
    assert!(edit(&mut session, Edit::UndoDelete).contains(&Effect::Save));
    assert_eq!(sources(&session.notebook), ["b", "a", "c"]);
}

#[test]
fn endless_output_keeps_only_its_end() {
    let mut session = Session::new(python(&["a"]), None);
    session.step(Action::RunAll);
    for line in 0..3_000 {
        session.step(Action::Output(Output::Stdout(format!("{line} {}\n", "한".repeat(50)))));
    }
    let outputs = &session.results["c0"].outputs;
    let [text] = &outputs.items[..] else { panic!("{} items", outputs.items.len()) };
    let Output::Stdout(text) = &**text else { panic!("not text") };
    assert!(outputs.is_cut && text.len() <= 100_000);
    assert!(text.starts_with('2') && text.lines().last().unwrap().starts_with("2999 "));
}

#[test]
fn a_class_day_keeps_a_bounded_history() {
    let mut session = Session::new(python(&["a"]), None);
    for _ in 0..500 {
        session.step(Action::RunAll);
        session.step(Action::Ran(None, Box::default()));
        finish(&mut session, Ok(()));
    }
    assert_eq!(session.insights.runs.len(), 60);
    assert_eq!(session.insights.selected.as_ref().unwrap().number, 500);
}

fn advised(source: &str) -> Session {
    let mut session = Session::new(python(&[source]), None);
    session.step(Action::RunAll);
    let edits = json!([
        {"file": "<cell c0>", "start_line": 1, "start_column": 0, "old": "", "text": "import F\n"},
        {"file": "<cell c0>", "start_line": 2, "start_column": 8, "old": "f(a)", "text": "F.abs(a)"},
    ]);
    let value = json!([{
        "rule": "udf-has-builtin", "file": "<cell c0>", "line": 2, "message": "", "evidence": [], "fix": "",
        "rewrite": {"edits": edits, "speed_up": 2.0, "rows": 1},
    }]);
    session.step(Action::Output(Output::Json { kind: "advice".into(), value }));
    finish(&mut session, Ok(()));
    session
}

#[test]
fn a_rewrite_counts_columns_as_the_editor_does() {
    let mut session = advised("x\ng('😀', f(a))");
    let finding = session.insights.findings[0].clone();
    edit(&mut session, Edit::Apply(finding));
    assert_eq!(sources(&session.notebook), ["import F\nx\ng('😀', F.abs(a))"]);
    assert!(session.insights.findings.is_empty());
}

#[test]
fn a_rewrite_of_changed_code_changes_nothing() {
    let mut session = advised("x\ng('😀', h(a))");
    let finding = session.insights.findings[0].clone();
    assert!(edit(&mut session, Edit::Apply(finding)).iter().any(|effect| matches!(effect, Effect::Warn(_))));
    assert_eq!(sources(&session.notebook), ["x\ng('😀', h(a))"]);
}
