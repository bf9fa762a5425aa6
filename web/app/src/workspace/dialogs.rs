//! Sharing, and questions for the reader.

use kindling_notebook::{Notebook, Shared, link, text};
use yew::platform::spawn_local;
use yew::prelude::*;

use super::files::{bundle, summary};
use super::{Dialog, Env, Format, Message, Question, Workspace};
use crate::browser;
use crate::sidebar::FileDialog;
use crate::widgets::{CopyButton, Modal};

impl Workspace {
    pub(super) fn dialogs(&self) -> Html {
        let env = self.env.clone();
        match (&self.question, &self.dialog) {
            (Some(Question::ReadUrl(consent)), _) => self.ask(
                "Read this address?",
                &consent.url,
                "The code wants to download it. That site will see the whole address, so \
                 allow it only if you trust the code.",
            ),
            (Some(Question::RunRemotely(_)), _) => self.ask(
                "Run shared code on this server?",
                &browser::remote().map(|remote| remote.label).unwrap_or_default(),
                "This notebook came from a link or a file. There it runs outside the sandbox, \
                 with your access to the data.",
            ),
            (None, Some(Dialog::Share)) => html!(<Share {env} notebook={self.session.portable()} />),
            (None, Some(Dialog::File { path, is_sample })) => {
                html!(<FileDialog key={path.clone()} {env} path={path.clone()} is_sample={*is_sample} />)
            }
            (None, None) => Html::default(),
        }
    }

    fn ask(&self, title: &'static str, subject: &str, explanation: &'static str) -> Html {
        html! {
            <Modal key={subject} {title} on_close={self.env.send.reform(|()| Message::Answer(false))}>
                <p class="address">{subject}</p>
                <p>{explanation}</p>
                <div class="actions">
                    <button onclick={self.env.click(Message::Answer(false))}>{"Refuse"}</button>
                    <button class="primary" onclick={self.env.click(Message::Answer(true))}>{"Allow"}</button>
                </div>
            </Modal>
        }
    }
}

#[derive(Properties, PartialEq)]
struct ShareProps {
    env: Shared<Env>,
    notebook: Notebook,
}

struct Made {
    fragment: Result<String, link::LinkError>,
    included: Vec<String>,
    left_out: Vec<String>,
}

#[component]
fn Share(ShareProps { env, notebook }: &ShareProps) -> Html {
    let made = use_state(|| None::<Made>);
    let with_files = use_state(|| true);
    use_effect_with(*with_files, {
        let (made, backend, notebook) = (made.clone(), env.backend.clone(), notebook.clone());
        move |&with_files| {
            spawn_local(async move {
                let (mut bundle, left_out) = bundle(&backend, notebook, link::MAX_FILE_BYTES).await;
                let included = bundle.files.iter().map(|file| file.path.clone()).collect();
                bundle.files.retain(|_| with_files);
                made.set(Some(Made { fragment: link::encode(&bundle), included, left_out }));
            });
        }
    });
    let body = made.as_ref().map(|Made { fragment, included, left_out }| {
        let toggle = with_files.clone();
        let download = html! {
            <button onclick={env.click(Message::Export(Format::Ipynb))}>{"Download as a file"}</button>
        };
        let files = html! {<>
            if !included.is_empty() {
                <label class="check">
                    <input type="checkbox" checked={*with_files} onchange={move |_| toggle.set(!*toggle)} />
                    {format!("Include {}", summary(included))}
                </label>
            }
            if !left_out.is_empty() {
                <p class="callout">
                    {format!("A link holds 100 KB of files at most. Left out: {}.", summary(left_out))}
                </p>
            }
        </>};
        let fragment = match fragment {
            Ok(fragment) => fragment,
            Err(error) => {
                return html! {
                    <><p class="callout">{error.to_string()}</p><div class="actions">{download}</div></>
                };
            }
        };
        let url = format!("{}#{fragment}", browser::site());
        let frame = format!(
            r#"<iframe src="{}embed.html#{fragment}" title="PySpark example" width="100%" height="520"></iframe>"#,
            browser::site()
        );
        let select = |event: FocusEvent| event.target_unchecked_into::<web_sys::HtmlInputElement>().select();
        html! {<>
            <p>
                {"The notebook is inside the link itself. Nothing is uploaded, and nothing runs until the reader asks."}
            </p>
            <input class="address" readonly=true aria-label="Link" value={url.clone()} onfocus={select} />
            {files}
            if url.len() > link::CHAT_LENGTH {
                <p class="callout">{format!(
                    "This link has {} characters, which is too long for some chat and mail tools. Send a file instead.",
                    text::count(url.len() as u64),
                )}</p>
            }
            <div class="actions">
                {download}
                <CopyButton label="Copy embed code" text={frame} />
                <CopyButton label="Copy link" text={url} class="primary" />
            </div>
        </>}
    });
    html!(<Modal title="Share" on_close={env.send.reform(|()| Message::Open(None))}>{body}</Modal>)
}
