//! The left column: lessons, files and tables.

mod course;
mod files;
mod preview;

pub use course::{CourseMenu, lesson_links};
pub use files::Files;
use kindling_notebook::Shared;
use kindling_protocol::Table;
pub use preview::{FileDialog, ReadLine};
use yew::prelude::*;

use crate::widgets::Icon;

/// A longer list would freeze the page.
const LISTED: usize = 300;

#[derive(Properties, PartialEq)]
pub struct TablesProps {
    pub tables: Shared<Vec<Table>>,
}

#[component]
pub fn Tables(TablesProps { tables }: &TablesProps) -> Html {
    let table = |table: &Table| {
        html! {
            <li><details>
                <summary class="entry">
                    {Icon::Table}<span>{&table.name}</span><small>{if table.is_view { "view" } else { "table" }}</small>
                </summary>
                {list(&table.columns, |column| html! {
                    <li class="entry column">
                        <span>{&column.name}</span>
                        <small title={column.data_type.clone()}>{&column.data_type}</small>
                    </li>
                })}
            </details></li>
        }
    };
    html! {
        <section aria-label="Tables">
            <div class="heading"><h2>{"Tables"}</h2></div>
            if tables.is_empty() {
                <p class="note">{"Tables and views appear here, with their columns."}</p>
            } else {
                {list(tables, table)}
            }
        </section>
    }
}

fn list<T>(items: &[T], draw: impl Fn(&T) -> Html) -> Html {
    html! {
        <ul>
            {for items.iter().take(LISTED).map(draw)}
            if items.len() > LISTED { <li class="note">{format!("and {} more", items.len() - LISTED)}</li> }
        </ul>
    }
}
