//! Rows flow downwards. An operator's first input stands straight above it, and its other inputs to the right.

use kindling_report::Operator;

pub const NODE_WIDTH: f64 = 244.0;
const COLUMN_GAP: f64 = 30.0;
const ROW_GAP: f64 = 16.0;
/// Leaves room for two outlines and a stage's label.
const STAGE_GAP: f64 = 46.0;
const OUTLINE: f64 = 8.0;
const LABEL: f64 = 14.0;
const MARGIN: f64 = 14.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// Runs down from `from`, across at the height `turn`, and down to `to`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub input: usize,
    pub from: (f64, f64),
    pub turn: f64,
    pub to: (f64, f64),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub width: f64,
    pub height: f64,
    /// By operator; `None` for one that the root does not reach.
    pub nodes: Vec<Option<Rect>>,
    pub edges: Vec<Edge>,
    /// A box around each unbroken column of operators in one stage.
    pub stages: Vec<(u32, Rect)>,
}

struct Place {
    /// Counted up from the root.
    row: usize,
    column: usize,
    parent: Option<usize>,
}

pub fn layout(operators: &[Operator], height: impl Fn(&Operator) -> f64) -> Layout {
    let (places, chains) = place(operators);
    let placed = || places.iter().enumerate().filter_map(|(id, place)| Some((id, place.as_ref()?)));
    let rows = placed().map(|(_, place)| place.row + 1).max().unwrap_or(0);
    let (mut heights, mut gaps_above) = (vec![0f64; rows], vec![ROW_GAP; rows]);
    for (id, place) in placed() {
        heights[place.row] = heights[place.row].max(height(&operators[id]));
        let operator = &operators[id];
        let first_input = operator.inputs.first().and_then(|input| operators.get(*input as usize));
        if operator.inputs.len() > 1 || first_input.and_then(|input| input.stage) != operator.stage {
            gaps_above[place.row] = STAGE_GAP;
        }
    }
    let mut tops = vec![0.0; rows];
    let mut y = MARGIN + LABEL;
    for row in (0..rows).rev() {
        tops[row] = if row + 1 == rows { y } else { y + gaps_above[row] };
        y = tops[row] + heights[row];
    }

    let mut result = Layout { nodes: vec![None; operators.len()], height: y + MARGIN, ..Layout::default() };
    let rect = |id: usize, place: &Place| Rect {
        x: MARGIN + place.column as f64 * (NODE_WIDTH + COLUMN_GAP),
        y: tops[place.row],
        width: NODE_WIDTH,
        height: height(&operators[id]),
    };
    for (id, place) in placed() {
        let node = rect(id, place);
        result.nodes[id] = Some(node);
        result.width = result.width.max(node.x + NODE_WIDTH + MARGIN);
        if let Some(parent) = place.parent
            && let Some(below) = &places[parent]
        {
            let target = rect(parent, below);
            let entry = if below.column == place.column { 0.5 } else { 0.85 };
            result.edges.push(Edge {
                input: id,
                from: (node.x + NODE_WIDTH / 2.0, node.y + node.height),
                turn: target.y - gaps_above[below.row] + OUTLINE + 8.0,
                to: (target.x + NODE_WIDTH * entry, target.y),
            });
        }
    }
    for group in chains.iter().flat_map(|chain| chain.chunk_by(|a, b| operators[*a].stage == operators[*b].stage)) {
        if let (Some(stage), Some(bottom), Some(top)) =
            (operators[group[0]].stage, result.nodes[group[0]], result.nodes[group[group.len() - 1]])
        {
            let y = top.y - OUTLINE - LABEL;
            let height = bottom.y + bottom.height + OUTLINE - y;
            result.stages.push((stage, Rect { x: top.x - OUTLINE, y, width: NODE_WIDTH + 2.0 * OUTLINE, height }));
        }
    }
    result
}

/// Puts each chain of first inputs in the leftmost column that is free in all its rows. Plans come from the sandbox,
/// so an input may be missing or form a cycle; they may also be too deep for recursion.
fn place(operators: &[Operator]) -> (Vec<Option<Place>>, Vec<Vec<usize>>) {
    let mut places: Vec<Option<Place>> = operators.iter().map(|_| None).collect();
    let mut is_taken = vec![false; operators.len()];
    let mut free_column: Vec<usize> = Vec::new();
    let mut chains = Vec::new();
    let mut waiting = vec![(0, 0, None, 0)];
    while let Some((start, first_row, mut parent, leftmost)) = waiting.pop() {
        let mut chain = Vec::new();
        let mut next = Some(start);
        while let Some(id) = next.filter(|id| is_taken.get(*id) == Some(&false)) {
            is_taken[id] = true;
            chain.push(id);
            next = operators[id].inputs.first().map(|input| *input as usize);
        }
        let rows = first_row..first_row + chain.len();
        free_column.resize(free_column.len().max(rows.end), 0);
        let column = free_column[rows.clone()].iter().copied().fold(leftmost, usize::max);
        free_column[rows.clone()].fill(column + 1);
        for (row, &id) in rows.zip(&chain) {
            places[id] = Some(Place { row, column, parent: parent.replace(id) });
            let others = operators[id].inputs.iter().skip(1).rev();
            waiting.extend(others.map(|input| (*input as usize, row + 1, Some(id), column + 1)));
        }
        chains.push(chain);
    }
    (places, chains)
}
