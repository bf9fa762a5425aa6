//! What belongs to one session.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::Rc;

use kindling_connect::Relation;
use kindling_functions::Expr;
use kindling_resolver::{Frame, Routine, Source};
use kindling_types::{Field, FileInfo};

use crate::Defaults;
use crate::settings::Settings;

pub struct Session {
    pub server_id: String,
    pub settings: RefCell<Settings>,
    pub names: RefCell<Names>,
    pub checkpoints: RefCell<HashMap<String, Checkpoint>>,
    /// The latest DataFrames whose schema was inferred, so that each pays for that once, as on Spark.
    pub inferred: RefCell<VecDeque<Inferred>>,
}

/// All keys are lower case.
#[derive(Clone)]
pub struct Names {
    pub database: String,
    pub views: BTreeMap<String, View>,
    /// A permanent function's key starts with its database and a dot.
    pub routines: BTreeMap<String, Routine>,
    /// Each holds a literal.
    pub variables: BTreeMap<String, Expr>,
    /// The `catalog.createTable` calls that have run, whose DataFrames now read the table.
    pub created: Vec<i64>,
}

#[derive(Clone)]
pub struct View {
    pub name: String,
    pub comment: Option<String>,
    pub body: ViewBody,
}

#[derive(Clone)]
pub enum ViewBody {
    /// A DataFrame is bound to what its names meant when the view was made.
    Frame(Frame),
    /// SQL is resolved afresh each time.
    Query(Rc<Relation>),
}

#[derive(Clone)]
pub struct Checkpoint {
    pub cache: u64,
    pub frame: Frame,
}

pub struct Inferred {
    pub source: Source,
    pub files: Vec<FileInfo>,
    pub columns: Vec<Field>,
}

impl Session {
    pub fn new(defaults: &Defaults) -> Session {
        let names = Names {
            database: "default".into(),
            views: BTreeMap::new(),
            routines: BTreeMap::new(),
            variables: BTreeMap::new(),
            created: vec![],
        };
        Session::with(Settings::new(&defaults.settings), names)
    }

    pub fn duplicate(&self) -> Session {
        Session::with(self.settings.borrow().clone(), self.names.borrow().clone())
    }

    fn with(settings: Settings, names: Names) -> Session {
        Session {
            server_id: uuid::Uuid::new_v4().to_string(),
            settings: settings.into(),
            names: names.into(),
            checkpoints: RefCell::default(),
            inferred: RefCell::default(),
        }
    }
}
