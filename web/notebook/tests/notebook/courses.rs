use kindling_notebook::Shared;
use kindling_notebook::course::{Course, Lesson, Progress};
use kindling_notebook::session::{Action, Effect, Session};
use kindling_notebook::stored::unpack;
use kindling_protocol::CellError;
use serde_json::json;

use crate::sessions::{finish, started};
use crate::sources;

fn lesson(intro: &str, starter: &str) -> Lesson {
    let cells = json!([
        {"kind": "markdown", "source": intro},
        {"kind": "python", "source": "setup", "hidden": true, "output": null},
        {"kind": "python", "source": "example", "hidden": false, "output": "1\n"},
        {"kind": "exercise", "id": "fix", "language": "python", "starter": starter, "hints": [], "solution": "", "check": "check"},
    ]);
    let course = json!({"version": 1, "id": "c", "title": "", "files": [], "lessons": [{"id": "udfs", "title": "", "cells": cells}]});
    Course::parse(&course.to_string()).unwrap().lessons.remove(0)
}

fn open() -> Session {
    let authored = lesson("Hi", "answer").authored();
    Session::new(authored.notebook.clone(), Some(Shared::new(authored)))
}

#[test]
fn checking_runs_what_comes_before_once() {
    let mut session = open();
    for expected in [&["setup", "example", "answer", "check"][..], &["answer", "check"]] {
        let mut effects = session.step(Action::Check("udfs.fix".into()));
        for code in expected {
            assert_eq!(started(effects).unwrap(), *code);
            effects = finish(&mut session, Ok(()));
        }
        assert_eq!(effects, [Effect::Passed("udfs.fix".into())]);
    }
    session.step(Action::Restarted);
    assert_eq!(started(session.step(Action::Run("udfs.fix".into()))).unwrap(), "setup");
}

#[test]
fn a_failed_check_gives_its_message_and_a_failed_answer_is_not_checked() {
    let mut session = open();
    session.step(Action::Check("udfs.fix".into()));
    for _ in 0..3 {
        finish(&mut session, Ok(()));
    }
    assert_eq!(finish(&mut session, Err(CellError::new("AssertionError", "Two shuffles."))), []);
    assert_eq!(session.results["udfs.fix"].verdict, Some(Err("Two shuffles.".into())));
    session.step(Action::Check("udfs.fix".into()));
    assert_eq!(started(finish(&mut session, Err(CellError::new("NameError", "")))), None);
}

#[test]
fn answers_outlast_the_authors_update() {
    let authored = lesson("Hi", "old starter").authored();
    let mut answered = authored.notebook.clone();
    answered.cell_mut("udfs.fix").unwrap().source = "mine".into();
    let mut progress = Progress::default();
    progress.record(&authored, &authored.notebook, &answered);
    assert_eq!(sources(&progress.fill_in(&lesson("Hello", "new starter").authored())), ["Hello", "example", "mine"]);
}

#[test]
fn stored_progress_of_version_1_opens_and_joins() {
    let stored: Progress = unpack(include_str!("samples/progress-1.json")).unwrap();
    let mut present = Progress { answers: [("udfs.fix".into(), "half done".into())].into(), ..Progress::default() };
    present.absorb(stored);
    assert_eq!(present.score(&lesson("", "")), (1, 1));
    assert_eq!(present.answers["udfs.fix"], "mine");
}

#[test]
fn an_example_that_was_stopped_runs_again_before_the_answer() {
    let mut session = open();
    session.step(Action::RunAll);
    finish(&mut session, Ok(()));
    finish(&mut session, Err(CellError::new("KeyboardInterrupt", "")));
    assert_eq!(started(session.step(Action::Check("udfs.fix".into()))).unwrap(), "example");
}
