use kindling_notebook::{Cell, Kind, Notebook, merge};
use rand::Rng;

use crate::{python, seeded, sources};

fn changed(base: &Notebook, change: impl FnOnce(&mut Vec<Cell>)) -> Notebook {
    let mut notebook = base.clone();
    change(&mut notebook.cells);
    notebook
}

#[test]
fn edits_to_different_cells_join() {
    let base = python(&["a", "b"]);
    assert_eq!(sources(&merge(&base, &python(&["A", "b"]), &python(&["a", "B"]))), ["A", "B"]);
}

#[test]
fn edits_to_one_cell_are_both_kept() {
    assert_eq!(sources(&merge(&python(&["a"]), &python(&["mine"]), &python(&["theirs"]))), ["mine", "theirs"]);
}

#[test]
fn a_deletion_holds_unless_the_other_tab_edited() {
    let base = python(&["a", "b"]);
    assert_eq!(sources(&merge(&base, &base, &python(&["a"]))), ["a"]);
    assert_eq!(sources(&merge(&base, &python(&["a", "B"]), &python(&["a"]))), ["a", "B"]);
}

#[test]
fn a_move_and_an_edit_join() {
    let base = python(&["a", "b"]);
    assert_eq!(sources(&merge(&base, &python(&["A", "b"]), &changed(&base, |cells| cells.reverse()))), ["b", "A"]);
}

#[test]
fn no_new_text_is_ever_lost() {
    let (base, mut random) = (python(&["a", "b", "c", "d"]), seeded(4));
    for _ in 0..2_000 {
        let [mine, theirs] = ["mine", "theirs"].map(|tab| {
            changed(&base, |cells| {
                for step in 0..3 {
                    let (at, text) = (random.random_range(0..cells.len()), format!("{tab}{step}"));
                    match random.random_range(0..4) {
                        0 => cells[at].source = text,
                        1 => cells.insert(at, Cell { id: text.clone(), kind: Kind::Sql, source: text }),
                        2 => cells.swap(0, at),
                        _ => drop(cells.remove(at)),
                    }
                }
            })
        });
        let merged = merge(&base, &mine, &theirs);
        for text in sources(&mine).into_iter().chain(sources(&theirs)).filter(|text| text.len() > 1) {
            assert!(sources(&merged).contains(&text), "{text} is missing from {merged:?}");
        }
        assert!(merged.cells.iter().enumerate().all(|(at, cell)| merged.position(&cell.id) == Some(at)));
    }
}
