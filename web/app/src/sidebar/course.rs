use kindling_notebook::Shared;
use kindling_notebook::course::Progress;
use kindling_notebook::stored::{pack, unpack};
use kindling_protocol::Blob;
use web_sys::File;
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::page::Destination;
use crate::widgets::{FilePicker, Icon};
use crate::workspace::{Env, Message, Notice, OpenCourse};
use crate::{browser, glue, library, storage};

#[derive(Properties, PartialEq, Clone)]
pub struct CourseMenuProps {
    pub env: Shared<Env>,
    pub course: Shared<OpenCourse>,
    pub index: usize,
    pub progress: Progress,
}

#[derive(Clone, Copy, PartialEq)]
enum Offline {
    Unknown,
    Fetching(f64),
    Ready,
}

#[component]
pub fn CourseMenu(props: &CourseMenuProps) -> Html {
    let CourseMenuProps { course, index, progress, .. } = props;
    let offline = use_state_eq(|| Offline::Unknown);
    let scores: Vec<_> = course.course.lessons.iter().map(|lesson| progress.score(lesson)).collect();
    let (passed, total) = scores.iter().fold((0, 0), |sum, score| (sum.0 + score.0, sum.1 + score.1));
    let with_props = |act: fn(CourseMenuProps)| {
        let props = props.clone();
        Callback::from(move |_: MouseEvent| act(props.clone()))
    };
    let fetch_all = {
        let (props, offline) = (props.clone(), offline.setter());
        move |_| spawn_local(fetch_all(props.clone(), offline.clone()))
    };
    let on_pick = {
        let props = props.clone();
        move |files: Vec<File>| files.into_iter().for_each(|file| spawn_local(import(props.clone(), file)))
    };
    html! {
        <nav class="course" aria-label="Lessons">
            <div class="heading">
                <h2>{&course.course.title}</h2>
                <small>{format!("{passed} of {total} passed")}</small>
            </div>
            <progress aria-label="Exercises passed" value={passed.to_string()} max={total.max(1).to_string()} />
            <ol>
                for (at, (lesson, (passed, total))) in course.course.lessons.iter().zip(scores).enumerate() {
                    <li><a href={format!("#{}", course.fragment(at))} aria-current={(at == *index).then_some("page")}>
                        if total > 0 && passed == total {
                            <span class="step done" role="img" aria-label="Done">{Icon::Check}</span>
                        } else {
                            <span class="step">{at + 1}</span>
                        }
                        {&lesson.title}
                    </a></li>
                }
            </ol>
            <div class="tools">
                {match *offline {
                    Offline::Unknown => html! {
                        <button class="quiet" onclick={fetch_all}>{"Download for offline use"}</button>
                    },
                    Offline::Fetching(done) => html!(<progress aria-label="Downloading" value={done.to_string()} />),
                    Offline::Ready => html!(<p class="passed" role="status">{Icon::Check}{"Works offline"}</p>),
                }}
                <button class="quiet" onclick={with_props(export)}>{"Export progress"}</button>
                <FilePicker accept=".json" {on_pick}>{"Import progress…"}</FilePicker>
                <button class="quiet" onclick={with_props(reset)}>{"Reset progress…"}</button>
            </div>
        </nav>
    }
}

async fn fetch_all(CourseMenuProps { env, course, .. }: CourseMenuProps, offline: UseStateSetter<Offline>) {
    offline.set(Offline::Fetching(0.0));
    let fetched = async {
        browser::resolve(glue::store_folder(&course.path)).await?;
        env.backend.runtime.download_all(|done| offline.set(Offline::Fetching((done * 100.0).floor() / 100.0))).await
    };
    let fetched = fetched.await;
    offline.set(if fetched.is_ok() { Offline::Ready } else { Offline::Unknown });
    if let Err(cause) = fetched {
        env.send.emit(Message::Notify(Notice::problem(format!("The course is not ready for offline use. {cause}"))));
    }
}

fn export(CourseMenuProps { course, progress, .. }: CourseMenuProps) {
    browser::download(&format!("{}-progress.json", course.course.id), &browser::blob(pack(&progress).as_bytes()));
}

async fn import(CourseMenuProps { env, course, .. }: CourseMenuProps, file: File) {
    let name = file.name();
    let imported = async {
        let other: Progress =
            unpack(&browser::text(&Blob(file.into())).await?).map_err(|cause| format!("it {cause}"))?;
        if other.course != course.course.id {
            return Err(format!("it belongs to the course {}", other.course));
        }
        library::update_progress(&course.course.id, |progress| progress.absorb(other))
    };
    env.send.emit(match imported.await {
        Ok(_) => Message::Stored,
        Err(cause) => Message::Notify(Notice::problem(format!("{name} could not be imported: {cause}."))),
    });
}

fn reset(CourseMenuProps { env, course, .. }: CourseMenuProps) {
    if browser::confirm(&format!("Delete all your answers and progress in “{}”?", course.course.title)) {
        storage::remove(&library::course_key(&course.course.id));
        env.send.emit(Message::Go(Destination::Url));
    }
}

pub fn lesson_links(course: &OpenCourse, index: usize) -> Html {
    let link = |at: Option<usize>, relation: &'static str, label: &'static str| {
        let (at, lesson) = at.and_then(|at| Some((at, course.course.lessons.get(at)?)))?;
        Some(html! {
            <a href={format!("#{}", course.fragment(at))} rel={relation}><small>{label}</small>{&lesson.title}</a>
        })
    };
    html! {
        <nav class="lesson-links" aria-label="Previous and next lesson">
            {link(index.checked_sub(1), "prev", "Previous")}{link(Some(index + 1), "next", "Next")}
        </nav>
    }
}
