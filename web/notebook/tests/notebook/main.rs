mod courses;
mod formats;
mod links;
mod merging;
mod plans;
mod sessions;
mod text;

use kindling_notebook::{Attachment, Bundle, Kind, Notebook};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

fn python(sources: &[&str]) -> Notebook {
    Notebook::new("Test", sources.iter().map(|source| (Kind::Python, source.to_string())))
}

fn sources(notebook: &Notebook) -> Vec<&str> {
    notebook.cells.iter().map(|cell| cell.source.as_str()).collect()
}

/// What the files in `samples/` hold.
fn sample() -> Bundle {
    let cells = [
        (Kind::Markdown, "# 매출\n\nBy *city*."),
        (Kind::Python, "sales = spark.read.csv(\"in/sales.csv\", header=True)\nsales.createTempView(\"sales\")"),
        (Kind::Sql, "SELECT 'a;\\'b' AS \"\"\"x\"\"\";\nSELECT * FROM sales"),
    ];
    Bundle {
        notebook: Notebook::new("Sales", cells.map(|(kind, source)| (kind, source.to_owned()))).with_executors(Some(3)),
        files: vec![Attachment { path: "in/sales.csv".into(), bytes: b"city,total\nSeoul,3\n\xff".to_vec() }],
    }
}

fn seeded(seed: u64) -> SmallRng {
    SmallRng::seed_from_u64(seed)
}

fn jumble(random: &mut SmallRng, pieces: &[&str]) -> String {
    (0..random.random_range(0..20)).map(|_| *pieces.choose(random).unwrap()).collect()
}
