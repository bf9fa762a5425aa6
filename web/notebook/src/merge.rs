//! Joins what two tabs did to one notebook, so that neither loses a word.

use crate::{Cell, Notebook};

/// `base` is the version that both started from. A cell that both changed is kept twice.
pub fn merge(base: &Notebook, mine: &Notebook, theirs: &Notebook) -> Notebook {
    let order = |notebook: &Notebook| notebook.cells.iter().map(|cell| cell.id.clone()).collect::<Vec<_>>();
    let (lead, other) = if order(mine) == order(base) { (theirs, mine) } else { (mine, theirs) };
    let mut ids = order(lead);
    let mut next = 0;
    for cell in &other.cells {
        match ids.iter().position(|id| *id == cell.id) {
            Some(position) => next = position + 1,
            None => {
                ids.insert(next, cell.id.clone());
                next += 1;
            }
        }
    }

    let mut cells = Vec::new();
    for id in &ids {
        let before = base.cell(id);
        match (mine.cell(id), theirs.cell(id)) {
            (Some(mine), Some(theirs)) if before == Some(mine) || mine == theirs => cells.push(theirs.clone()),
            (Some(mine), Some(theirs)) if before == Some(theirs) => cells.push(mine.clone()),
            (Some(mine), Some(theirs)) => {
                let mut copy = format!("{id}-");
                while ids.contains(&copy) || cells.iter().any(|cell: &Cell| cell.id == copy) {
                    copy.push('-');
                }
                cells.extend([mine.clone(), Cell { id: copy, ..theirs.clone() }]);
            }
            // An edit outlives a deletion.
            (Some(cell), None) | (None, Some(cell)) if before != Some(cell) => cells.push(cell.clone()),
            _ => {}
        }
    }
    Notebook {
        title: if mine.title == base.title { &theirs.title } else { &mine.title }.clone(),
        executors: if mine.executors == base.executors { theirs.executors } else { mine.executors },
        cells,
    }
}
