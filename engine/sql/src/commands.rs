//! Statements that neither query nor define: `INSERT`, `SHOW`, `DESCRIBE`, `SET` and the like.

use kindling_connect::Relation;
use kindling_connect::syntax::{Clause, Select};
use kindling_types::{Error, Result};

use crate::parser::Parser;
use crate::{Insert, Name, PartitionSpec, Show, Statement};

const UNSUPPORTED: [&str; 14] = [
    "ADD",
    "LIST",
    "LOAD DATA",
    "BEGIN",
    "CALL",
    "COMMENT ON",
    "SHOW TABLE EXTENDED",
    "SHOW COLLATIONS",
    "SHOW PROCEDURES",
    "INSERT OVERWRITE DIRECTORY",
    "INSERT OVERWRITE LOCAL",
    "ALTER DATABASE",
    "ALTER SCHEMA",
    "ALTER NAMESPACE",
];

impl Parser<'_> {
    pub fn statement(&mut self) -> Result<Statement> {
        if let Some(words) = self.eat_any(&UNSUPPORTED) {
            return Err(Error::unsupported(format!("the statement {words}")));
        }
        let verbs = [
            "CREATE",
            "ALTER",
            "DROP",
            "EXPLAIN",
            "SHOW",
            "DESCRIBE",
            "DESC",
            "USE",
            "SET",
            "RESET",
            "DECLARE",
            "CACHE",
            "UNCACHE TABLE",
            "CLEAR CACHE",
            "TRUNCATE TABLE",
            "REFRESH",
            "ANALYZE TABLE",
            "MSCK REPAIR TABLE",
            "REPAIR TABLE",
            "EXECUTE IMMEDIATE",
            "UPDATE",
            "DELETE FROM",
            "MERGE INTO",
        ];
        let Some(verb) = self.eat_any(&verbs) else {
            let with = self.common_tables()?;
            if self.eat("INSERT") {
                let insert = self.insert()?;
                return Ok(Statement::Insert(Box::new(Insert { query: with(insert.query), ..insert })));
            }
            return Ok(Statement::Query(with(self.query_body()?)));
        };
        Ok(match verb {
            "CREATE" => self.create()?,
            "ALTER" => self.alter()?,
            "DROP" => self.drop()?,
            "EXPLAIN" => {
                let mode = self.eat_any(&["EXTENDED", "CODEGEN", "COST", "FORMATTED"]).unwrap_or("SIMPLE").to_owned();
                Statement::Explain { mode, statement: Box::new(self.nested(Self::statement)?) }
            }
            "SHOW" => Statement::Show(self.show()?),
            "DESCRIBE" | "DESC" => Statement::Show(self.describe()?),
            "USE" => {
                if self.sees_identifier(1) {
                    self.eat_any(&["DATABASE", "SCHEMA", "NAMESPACE", "CATALOG"]);
                }
                Statement::Use(self.name()?)
            }
            "SET" => self.set()?,
            "RESET" => Statement::Reset(self.setting_key()),
            "DECLARE" => self.declare()?,
            "CACHE" => {
                let lazy = self.eat("LAZY");
                self.expect("TABLE")?;
                let table = self.name()?;
                if self.sees("OPTIONS") {
                    return Err(Error::unsupported("OPTIONS in CACHE TABLE"));
                }
                let query = (self.eat("AS") || self.sees_query()).then(|| self.query()).transpose()?;
                Statement::Cache { table, lazy, query }
            }
            "UNCACHE TABLE" => Statement::Uncache { if_exists: self.eat("IF EXISTS"), table: self.name()? },
            "CLEAR CACHE" => Statement::ClearCache,
            "TRUNCATE TABLE" => Statement::Truncate { table: self.name()?, partition: self.partition_spec()? },
            "EXECUTE IMMEDIATE" => {
                let text = self.value()?;
                let arguments = self.after("USING", |parser| parser.list(Self::select_item))?.unwrap_or_default();
                Statement::ExecuteImmediate { text, arguments }
            }
            "UPDATE" | "DELETE FROM" | "MERGE INTO" => {
                let table = self.name()?;
                self.rest();
                Statement::ChangeRows { verb, table }
            }
            _ => {
                self.eat("TABLE");
                let table = self.name()?;
                if verb == "ANALYZE TABLE" {
                    self.partition_spec()?;
                    self.expect("COMPUTE STATISTICS")?;
                    self.rest();
                }
                Statement::Refresh(table)
            }
        })
    }

    /// The text up to the end of the statement.
    pub fn rest(&mut self) -> String {
        let start = self.position;
        while !self.at_end() && !self.sees(";") {
            self.advance();
        }
        self.text_since(start).to_owned()
    }

    fn insert(&mut self) -> Result<Insert> {
        let overwrite = self.eat_any(&["INTO", "OVERWRITE"]).ok_or_else(|| self.unexpected())? == "OVERWRITE";
        self.eat("TABLE");
        let (table, partition) = (self.name()?, self.partition_spec()?);
        let columns = if self.sees("(") && !self.sees_subquery() { self.tuple(Self::identifier)? } else { vec![] };
        Ok(Insert { table, overwrite, partition, columns, by_name: self.eat("BY NAME"), query: self.query()? })
    }

    pub fn partition_spec(&mut self) -> Result<PartitionSpec> {
        let entry = |parser: &mut Self| Ok((parser.identifier()?, parser.after("=", Self::value)?));
        Ok(self.after("PARTITION", |parser| parser.tuple(entry))?.unwrap_or_default())
    }

    fn setting_key(&mut self) -> Option<String> {
        let start = self.position;
        while !self.at_end() && !self.sees_any(&["=", ";"]) {
            self.advance();
        }
        Some(self.text_since(start).trim_matches('`').to_owned()).filter(|key| !key.is_empty())
    }

    fn set(&mut self) -> Result<Statement> {
        if self.eat("TIME ZONE") {
            let zone = if self.eat("LOCAL") { "UTC".to_owned() } else { self.string()? };
            return Ok(Statement::Set { key: Some("spark.sql.session.timeZone".into()), value: Some(zone) });
        }
        if self.eat("CATALOG") {
            return Ok(Statement::Use(if self.sees_string(0) { vec![self.string()?] } else { self.name()? }));
        }
        if self.eat_any(&["VAR", "VARIABLE"]).is_none() {
            let key = self.setting_key();
            return Ok(Statement::Set { key, value: self.eat("=").then(|| self.rest().trim_matches('`').to_owned()) });
        }
        if self.sees("(") {
            let names = self.tuple(Self::name)?;
            self.expect("=")?;
            return Ok(Statement::Assign { names, query: self.parenthesized(Self::query)? });
        }
        let assignments =
            self.list(|parser| Ok((parser.name()?, parser.expect("=").and_then(|()| parser.expression())?)))?;
        let (names, items) = assignments.into_iter().unzip();
        Ok(Statement::Assign { names, query: Relation::from(Clause::Select(Select { items, ..Default::default() })) })
    }

    fn declare(&mut self) -> Result<Statement> {
        let replace = self.eat("OR REPLACE");
        if self.sees_identifier(1) {
            self.eat_any(&["VARIABLE", "VAR"]);
        }
        let name = self.name()?;
        let data_type = (self.sees_identifier(0) && !self.sees("DEFAULT")).then(|| self.data_type()).transpose()?;
        let default = self.eat_any(&["DEFAULT", "="]).map(|_| self.expression()).transpose()?;
        Ok(Statement::Declare { name, replace, data_type, default })
    }

    fn database_clause(&mut self) -> Result<Option<Name>> {
        self.eat_any(&["FROM", "IN"]).map(|_| self.name()).transpose()
    }

    fn pattern(&mut self) -> Result<Option<String>> {
        (self.eat("LIKE") || self.sees_string(0)).then(|| self.string()).transpose()
    }

    fn show(&mut self) -> Result<Show> {
        let group = self.eat_any(&["USER", "SYSTEM", "ALL"]);
        let subjects = [
            "CATALOGS",
            "CURRENT",
            "DATABASES",
            "SCHEMAS",
            "NAMESPACES",
            "TABLES",
            "VIEWS",
            "FUNCTIONS",
            "COLUMNS",
            "PARTITIONS",
            "TBLPROPERTIES",
            "CREATE TABLE",
        ];
        Ok(match self.eat_any(&subjects).ok_or_else(|| self.unexpected())? {
            "CATALOGS" => Show::Catalogs,
            "CURRENT" => self
                .eat_any(&["NAMESPACE", "SCHEMA", "DATABASE"])
                .map(|_| Show::CurrentNamespace)
                .ok_or_else(|| self.unexpected())?,
            "TABLES" => Show::Tables { database: self.database_clause()?, pattern: self.pattern()? },
            "VIEWS" => Show::Views { database: self.database_clause()?, pattern: self.pattern()? },
            "FUNCTIONS" => {
                self.database_clause()?;
                let pattern =
                    if self.sees_identifier(0) && !self.sees("LIKE") { self.name()?.pop() } else { self.pattern()? };
                Show::Functions { user: group != Some("SYSTEM"), system: group != Some("USER"), pattern }
            }
            "COLUMNS" => {
                let table = self.database_clause()?.ok_or_else(|| self.unexpected())?;
                Show::Columns([self.database_clause()?.unwrap_or_default(), table].concat())
            }
            "PARTITIONS" => Show::Partitions(self.name()?, self.partition_spec()?),
            "TBLPROPERTIES" => {
                let table = self.name()?;
                Show::Properties {
                    table,
                    key: self.sees("(").then(|| self.parenthesized(Self::property_key)).transpose()?,
                }
            }
            "CREATE TABLE" => Show::CreateTable(self.name()?),
            _ => self.database_clause().and_then(|_| Ok(Show::Databases { pattern: self.pattern()? }))?,
        })
    }

    fn describe(&mut self) -> Result<Show> {
        let subject = if self.ends_item(1) {
            None
        } else {
            self.eat_any(&["DATABASE", "SCHEMA", "NAMESPACE", "FUNCTION", "QUERY", "TABLE"])
        };
        let extended = self.eat_any(&["EXTENDED", "FORMATTED"]).is_some();
        Ok(match subject {
            Some("FUNCTION") => {
                Show::Function(if self.sees_identifier(0) { self.name()? } else { vec![self.advance().to_owned()] })
            }
            Some("DATABASE" | "SCHEMA" | "NAMESPACE") => Show::Database(self.name()?),
            Some("QUERY") => Show::Query(Box::new(self.query()?)),
            None if self.sees_query() => Show::Query(Box::new(self.query()?)),
            _ => {
                let name = self.name()?;
                if self.sees_any(&["PARTITION (", "AS JSON"]) {
                    return Err(Error::unsupported("DESCRIBE with PARTITION or AS JSON"));
                }
                Show::Table { name, extended, column: if self.sees_identifier(0) { self.name()?.pop() } else { None } }
            }
        })
    }
}
