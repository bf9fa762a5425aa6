//! A built course, and a student's progress through it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::{Cell, Kind, Notebook};

const VERSION: u32 = 1;

/// A line of `courses/index.json`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Listing {
    pub id: String,
    pub title: String,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Course {
    version: u32,
    pub id: String,
    pub title: String,
    pub files: Vec<String>,
    pub lessons: Vec<Lesson>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Lesson {
    pub id: String,
    pub title: String,
    cells: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Part {
    Markdown { source: String },
    Python(Code),
    Sql(Code),
    Exercise(Exercise),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Code {
    source: String,
    hidden: bool,
    output: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Exercise {
    pub id: String,
    pub language: Kind,
    pub starter: String,
    pub hints: Vec<String>,
    pub solution: Option<String>,
    /// Python that raises `AssertionError` with a message for the student.
    pub check: Option<String>,
}

/// What the author fixed in a lesson or an embedded example. All maps are by cell id.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Authored {
    /// The visible cells, before the reader changed any.
    pub notebook: Notebook,
    /// Runs unseen, before the first cell.
    pub setup: Vec<Cell>,
    pub exercises: HashMap<String, Exercise>,
    pub stored_outputs: HashMap<String, String>,
}

impl Authored {
    /// `notebook` with the hidden set-up in sight, for use outside the lesson.
    pub fn standing_alone(&self, notebook: &Notebook) -> Notebook {
        let cells = self.setup.iter().chain(&notebook.cells).map(|cell| (cell.kind, cell.source.clone()));
        Notebook::new(&notebook.title, cells)
    }
}

impl Course {
    pub fn parse(json: &str) -> Result<Course, String> {
        let course: Course = serde_json::from_str(json).map_err(|error| format!("it is damaged ({error})"))?;
        match course {
            Course { version, .. } if version > VERSION => Err("it was built by a newer version of Kindling".into()),
            Course { lessons, .. } if lessons.is_empty() => Err("it has no lessons".into()),
            course => Ok(course),
        }
    }
}

impl Lesson {
    /// Ids outlast the author's updates: an exercise has its own, and other cells are known by their text.
    pub fn authored(&self) -> Authored {
        let mut result = Authored::default();
        result.notebook.title = self.title.clone();
        for part in &self.cells {
            let (kind, source) = match part {
                Part::Markdown { source } => (Kind::Markdown, source),
                Part::Python(code) => (Kind::Python, &code.source),
                Part::Sql(code) => (Kind::Sql, &code.source),
                Part::Exercise(exercise) => (exercise.language, &exercise.starter),
            };
            let mut id = match part {
                Part::Exercise(exercise) => self.cell_id(exercise),
                _ => format!("{}.{:x}", self.id, miniz_oxide::mz_adler32_oxide(1, source.as_bytes())),
            };
            while result.notebook.cell(&id).is_some() {
                id.push('-');
            }
            let cell = Cell { id: id.clone(), kind, source: source.clone() };
            match part {
                Part::Python(code) | Part::Sql(code) if code.hidden => {
                    result.setup.push(cell);
                    continue;
                }
                Part::Python(code) | Part::Sql(code) => {
                    result.stored_outputs.extend(code.output.clone().map(|text| (id, text)))
                }
                Part::Exercise(exercise) => result.exercises.extend([(id, exercise.clone())]),
                Part::Markdown { .. } => {}
            }
            result.notebook.cells.push(cell);
        }
        result
    }

    fn cell_id(&self, exercise: &Exercise) -> String {
        format!("{}.{}", self.id, exercise.id)
    }

    fn exercise_ids(&self) -> impl Iterator<Item = String> {
        self.cells.iter().filter_map(|part| match part {
            Part::Exercise(exercise) if exercise.check.is_some() => Some(self.cell_id(exercise)),
            _ => None,
        })
    }
}

/// Stored for each course, and exported as it is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub course: String,
    /// The student's text, by cell id, where it differs from the author's.
    pub answers: BTreeMap<String, String>,
    pub passed: BTreeSet<String>,
    pub last_lesson: Option<String>,
}

impl Progress {
    pub fn fill_in(&self, authored: &Authored) -> Notebook {
        let mut notebook = authored.notebook.clone();
        for cell in &mut notebook.cells {
            if let Some(answer) = self.answers.get(&cell.id) {
                cell.source.clone_from(answer);
            }
        }
        notebook
    }

    /// Takes only the cells that changed since `before`, so that another tab's answers stay.
    pub fn record(&mut self, authored: &Authored, before: &Notebook, now: &Notebook) {
        for cell in now.cells.iter().filter(|cell| before.cell(&cell.id) != Some(cell)) {
            if authored.notebook.cell(&cell.id) == Some(cell) {
                self.answers.remove(&cell.id);
            } else {
                self.answers.insert(cell.id.clone(), cell.source.clone());
            }
        }
    }

    /// Adds exported progress. Where both have an answer, the one that passed wins, and else the present one.
    pub fn absorb(&mut self, other: Progress) {
        for (id, answer) in other.answers {
            if !self.answers.contains_key(&id) || other.passed.contains(&id) && !self.passed.contains(&id) {
                self.answers.insert(id, answer);
            }
        }
        self.passed.extend(other.passed);
    }

    /// Exercises passed, and exercises in all.
    pub fn score(&self, lesson: &Lesson) -> (usize, usize) {
        (lesson.exercise_ids().filter(|id| self.passed.contains(id)).count(), lesson.exercise_ids().count())
    }
}
