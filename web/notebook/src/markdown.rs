//! Markdown as HTML. The result may hold the author's own HTML, so the page sanitises it.

use pulldown_cmark::{Options, Parser, html};

pub fn to_html(markdown: &str) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_GFM;
    let mut result = String::new();
    html::push_html(&mut result, Parser::new_ext(markdown, options));
    result
}
