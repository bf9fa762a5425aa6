use super::{Effect, Session};
use crate::advice::Finding;
use crate::{Cell, Kind, Shared};

const UNDO_DEPTH: usize = 100;

#[derive(Clone, Debug)]
pub enum Edit {
    Source { cell: String, source: String },
    Kind { cell: String, kind: Kind },
    Insert { position: usize, cells: Vec<Cell> },
    Move { cell: String, by: isize },
    Delete(String),
    UndoDelete,
    Title(String),
    Executors(u32),
    Apply(Shared<Finding>),
}

impl Session {
    pub(super) fn edit(&mut self, edit: Edit) -> Vec<Effect> {
        let focus = self.change(edit);
        std::iter::once(Effect::Save).chain(focus).collect()
    }

    fn change(&mut self, edit: Edit) -> Option<Effect> {
        let focus = |cell: &Cell| Effect::Focus { cell: cell.id.clone(), line: None };
        let notebook = &mut self.notebook;
        match edit {
            Edit::Source { cell, source } => notebook.cell_mut(&cell)?.source = source,
            Edit::Kind { cell, kind } => notebook.cell_mut(&cell)?.kind = kind,
            Edit::Title(title) => notebook.title = title,
            Edit::Executors(count) => notebook.executors = Some(count),
            Edit::Insert { position, cells } => {
                let (position, effect) = (position.min(notebook.cells.len()), cells.last().map(focus));
                notebook.cells.splice(position..position, cells);
                return effect;
            }
            Edit::Move { cell, by } => {
                let from = notebook.position(&cell)?;
                let to = from.checked_add_signed(by).filter(|to| *to < notebook.cells.len())?;
                notebook.cells.swap(from, to);
                return Some(focus(&notebook.cells[to]));
            }
            Edit::Delete(cell) => {
                let position = notebook.position(&cell)?;
                self.deleted.push((position, notebook.cells.remove(position)));
                if self.deleted.len() > UNDO_DEPTH {
                    self.results.remove(&self.deleted.remove(0).1.id);
                }
                self.insights.make_mut().findings.retain(|finding| finding.cell != cell);
                return notebook.cells.get(position).or(notebook.cells.last()).map(focus);
            }
            Edit::UndoDelete => {
                // Another tab's edit may have brought the cell back already.
                let (position, cell) = self.deleted.pop().filter(|(_, cell)| notebook.cell(&cell.id).is_none())?;
                return self.change(Edit::Insert { position, cells: vec![cell] });
            }
            Edit::Apply(finding) => {
                let Some(rewritten) = finding.rewrite.as_ref()?.applied_to(notebook) else {
                    return Some(Effect::Warn("The code has changed since this advice. Run it again first.".into()));
                };
                *notebook = rewritten;
                // The line that they spoke of is gone.
                self.insights
                    .make_mut()
                    .findings
                    .retain(|other| (&other.cell, other.line) != (&finding.cell, finding.line));
                let edit = finding.rewrite.as_ref()?.edits.iter().max_by_key(|edit| edit.old.len())?;
                return Some(Effect::Focus { cell: edit.cell.clone(), line: edit.start_line.try_into().ok() });
            }
        }
        None
    }
}
