use yew::html::IntoPropValue;
use yew::prelude::*;

#[derive(Clone, Copy)]
pub enum Icon {
    Advice,
    Check,
    Chevron,
    Close,
    Delete,
    Down,
    Edit,
    File,
    Fit,
    Flame,
    Folder,
    Jobs,
    Left,
    Link,
    Minus,
    Pin,
    Plan,
    Plus,
    Restart,
    Right,
    Run,
    Sidebar,
    Stop,
    Table,
    Theme,
    Timings,
    Up,
}

impl Icon {
    /// On a grid of 24.
    fn path(self) -> &'static str {
        match self {
            Icon::Advice => "M9 17v-2a6.5 6.5 0 1 1 6 0v2zM10 21h4",
            Icon::Check => "M4 13l5 5L20 7",
            Icon::Chevron => "M7 10l5 5 5-5",
            Icon::Close => "M6 6l12 12M18 6L6 18",
            Icon::Delete => "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
            Icon::Down => "M12 5v14M6 13l6 6 6-6",
            Icon::Edit => "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
            Icon::File => "M6 3h8l5 5v13H6zM14 3v5h5",
            Icon::Fit => "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
            Icon::Flame => "M13 2c1 5 7 7 7 13a8 7.5 0 0 1-16 0c0-3 1-5 3-6 0 2 1 3 3 3-1-4 0-7 3-10z",
            Icon::Folder => "M3 5h6l2 3h10v11H3z",
            Icon::Jobs => "M3 6h9M8 12h13M5 18h10",
            Icon::Left => "M15 6l-6 6 6 6",
            Icon::Link => "M9 15l6-6M11 6l1-1a5 5 0 0 1 7 7l-1 1M13 18l-1 1a5 5 0 0 1-7-7l1-1",
            Icon::Minus => "M5 12h14",
            Icon::Pin => "M8 3h8M10 3v6l-4 6h12l-4-6V3M12 15v6",
            Icon::Plan => "M3 3h7v6H3zM14 3h7v6h-7zM8 16h8v5H8zM6 9v3h12V9M12 12v4",
            Icon::Plus => "M12 5v14M5 12h14",
            Icon::Restart => "M4 4v5h5M4.5 9A8 8 0 1 1 4 13",
            Icon::Right => "M9 6l6 6-6 6",
            Icon::Run => "M7 5l12 7-12 7z",
            Icon::Sidebar => "M3 5h18v14H3zM9 5v14",
            Icon::Stop => "M7 7h10v10H7z",
            Icon::Table => "M3 5h18v14H3zM3 10h18M10 10v9",
            Icon::Theme => "M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10z",
            Icon::Timings => "M12 21a8 8 0 1 1 0-16 8 8 0 0 1 0 16zM12 9v4l3 2M10 2h4",
            Icon::Up => "M12 19V5M6 11l6-6 6 6",
        }
    }
}

impl From<Icon> for Html {
    fn from(icon: Icon) -> Html {
        let class = if matches!(icon, Icon::Flame | Icon::Run | Icon::Stop) { "icon solid" } else { "icon" };
        html!(<svg {class} viewBox="0 0 24 24" aria-hidden="true"><path d={icon.path()} /></svg>)
    }
}

impl IntoPropValue<Html> for Icon {
    fn into_prop_value(self) -> Html {
        self.into()
    }
}

pub fn icon_button(icon: Icon, label: &'static str, onclick: Callback<MouseEvent>) -> Html {
    html!(<button class="quiet square" aria-label={label} title={label} {onclick}>{icon}</button>)
}
