use kindling_notebook::{Shared, text};
use kindling_protocol::{Grid, GridPage, GridQuery, Sort};
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::widgets::Icon;
use crate::workspace::{Env, Message, Notice};

/// More would freeze the page.
const SHOWN_COLUMNS: usize = 200;

#[derive(Properties, PartialEq)]
pub struct GridProps {
    pub env: Shared<Env>,
    pub grid: Grid,
    /// Only a running session can sort and turn pages.
    pub is_live: bool,
}

#[derive(Clone, Default)]
struct Turned {
    offset: u32,
    sort: Option<Sort>,
    rows: Option<GridPage>,
}

#[component]
pub fn GridView(GridProps { env, grid, is_live }: &GridProps) -> Html {
    let turned = use_state(Turned::default);
    let is_waiting = use_state(|| false);
    let Turned { offset, sort, .. } = *turned;
    let rows = turned.rows.as_ref().unwrap_or(&grid.first_page);
    let limit = grid.first_page.len() as u32;
    let turn = |offset: u32, sort: Option<Sort>| {
        let (env, turned, is_waiting, grid) = (env.clone(), turned.clone(), is_waiting.clone(), grid.id);
        Callback::from(move |_: MouseEvent| {
            let page = env.backend.runtime.page(GridQuery { grid, offset, limit, sort });
            let (send, turned, is_waiting) = (env.send.clone(), turned.clone(), is_waiting.clone());
            is_waiting.set(true);
            spawn_local(async move {
                match page.await {
                    Ok(rows) => turned.set(Turned { offset, sort, rows: Some(rows) }),
                    Err(error) => send.emit(Message::Notify(Notice::problem(error.message))),
                }
                is_waiting.set(false);
            });
        })
    };
    let columns = &grid.columns[..grid.columns.len().min(SHOWN_COLUMNS)];
    let header = columns.iter().zip(0..).map(|(column, index)| {
        let descending = sort.filter(|sort| sort.column == index).map(|sort| sort.descending);
        let next = (descending != Some(true)).then_some(Sort { column: index, descending: descending.is_some() });
        html! {
            <th
                class={column.numeric.then_some("number")}
                aria-sort={descending.map(|down| if down { "descending" } else { "ascending" })}
            >
                <button disabled={!is_live} onclick={turn(0, next)}>
                    <span>
                        {&column.name}
                        {descending.map(|down| Html::from(if down { Icon::Down } else { Icon::Up }))}
                    </span>
                    <small>{&column.data_type}</small>
                </button>
            </th>
        }
    });
    let body = rows.iter().map(|row| {
        let cells = row.iter().zip(columns).map(|(value, column)| {
            let class = classes!(column.numeric.then_some("number"), value.is_none().then_some("null"));
            html! {
                <td {class} title={value.clone().filter(|text| text.len() > 40)}>
                    {value.as_deref().unwrap_or("NULL")}
                </td>
            }
        });
        html!(<tr>{for cells}</tr>)
    });
    let end = offset.saturating_add(rows.len() as u32);
    let mut extent = text::counted(grid.rows.into(), "row");
    if grid.truncated {
        extent = format!("the first {extent}");
    }
    if limit < grid.rows {
        extent = format!("{}–{} of {extent}", text::count(u64::from(offset) + 1), text::count(end.into()));
    }
    if columns.len() < grid.columns.len() {
        extent += &format!(" · the first {SHOWN_COLUMNS} of {} columns", text::count(grid.columns.len() as u64));
    }
    let pager = |icon: Icon, label: &'static str, is_possible: bool, offset: u32| {
        let disabled = !(*is_live && is_possible);
        html!(<button class="quiet square" aria-label={label} {disabled} onclick={turn(offset, sort)}>{icon}</button>)
    };
    html! {
        <div class="grid" aria-busy={is_waiting.to_string()}>
            <div class="table" role="group" aria-label="Rows" tabindex="0">
                <table><thead><tr>{for header}</tr></thead><tbody>{for body}</tbody></table>
            </div>
            <div class="pager">
                if limit < grid.rows {
                    {pager(Icon::Left, "Previous page", offset > 0, offset.saturating_sub(limit))}
                    {pager(Icon::Right, "Next page", end < grid.rows, end)}
                }
                <span>{extent}</span>
            </div>
        </div>
    }
}
