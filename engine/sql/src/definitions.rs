//! `CREATE`, `ALTER` and `DROP`.

use itertools::Itertools;
use kindling_connect::relation::RelType;
use kindling_connect::syntax::{Phrase, Subquery};
use kindling_connect::{Read, read};
use kindling_types::{DataType, Error, Field, Result};
use serde_json::json;

use crate::parser::Parser;
use crate::{
    Change, ColumnDefinition, CreateTable, CreateView, FunctionBody, Object, Properties, SqlFunction, Statement,
    ViewScope,
};

impl Parser<'_> {
    fn object(&mut self) -> Result<Object> {
        let words = ["DATABASE", "SCHEMA", "NAMESPACE", "TABLE", "VIEW", "FUNCTION", "VARIABLE", "VAR"];
        Ok(match self.eat_any(&words).ok_or_else(|| self.unexpected())? {
            "TABLE" => Object::Table,
            "VIEW" => Object::View,
            "FUNCTION" => Object::Function,
            "VARIABLE" | "VAR" => Object::Variable,
            _ => Object::Database,
        })
    }

    pub fn create(&mut self) -> Result<Statement> {
        let replace = self.eat("OR REPLACE");
        let global = self.eat("GLOBAL");
        let temporary = self.eat_any(&["TEMPORARY", "TEMP"]).is_some();
        self.eat("EXTERNAL");
        let object = self.object()?;
        let if_missing = self.eat("IF NOT EXISTS");
        let name = self.name()?;
        let mut table = CreateTable { name, if_missing, replace, ..Default::default() };
        match object {
            Object::Table if temporary => Err(Error::unsupported("CREATE TEMPORARY TABLE; use a temporary view")),
            Object::Table => self.create_table(table),
            Object::View if global => self.create_view(table, ViewScope::Global),
            Object::View => {
                self.create_view(table, if temporary { ViewScope::Temporary } else { ViewScope::Permanent })
            }
            Object::Function => {
                let parameters = self.tuple(Self::column_definition)?;
                let function = SqlFunction {
                    name: table.name,
                    temporary,
                    replace,
                    if_missing,
                    parameters,
                    body: self.function_body()?,
                };
                Ok(Statement::CreateFunction(Box::new(function)))
            }
            Object::Database => {
                self.table_clauses(&mut table)?;
                let CreateTable { name, comment, location, properties, .. } = table;
                Ok(Statement::CreateDatabase { name, if_missing, comment, location, properties })
            }
            Object::Variable => Err(self.unexpected()),
        }
    }

    fn create_table(&mut self, mut table: CreateTable) -> Result<Statement> {
        if self.sees("(") && !self.sees_subquery() {
            table.columns = self.tuple(Self::column_definition)?;
        }
        table.like = self.after("LIKE", Self::name)?;
        self.table_clauses(&mut table)?;
        table.query = (self.eat("AS") || self.sees_query()).then(|| self.query()).transpose()?;
        Ok(Statement::CreateTable(Box::new(table)))
    }

    fn table_clauses(&mut self, table: &mut CreateTable) -> Result<()> {
        let clauses = [
            "USING",
            "OPTIONS",
            "PARTITIONED BY",
            "LOCATION",
            "COMMENT",
            "TBLPROPERTIES",
            "WITH DBPROPERTIES",
            "WITH PROPERTIES",
            "CLUSTERED BY",
            "CLUSTER BY",
            "STORED AS",
            "ROW FORMAT",
        ];
        while let Some(clause) = self.eat_any(&clauses) {
            match clause {
                "USING" => table.provider = Some(self.name()?.join(".")),
                "OPTIONS" => table.options = self.properties()?,
                "LOCATION" => table.location = Some(self.string()?),
                "COMMENT" => table.comment = Some(self.string()?),
                "TBLPROPERTIES" | "WITH DBPROPERTIES" | "WITH PROPERTIES" => table.properties = self.properties()?,
                "PARTITIONED BY" => {
                    table.partition_columns = self.tuple(|parser| {
                        if parser.sees_any_at(1, &[",", ")"]) {
                            return parser.identifier();
                        }
                        table.columns.push(parser.column_definition()?);
                        Ok(table.columns[table.columns.len() - 1].field.name.to_string())
                    })?;
                }
                _ => return Err(Error::unsupported(format!("{clause} in CREATE TABLE"))),
            }
        }
        Ok(())
    }

    fn create_view(&mut self, mut table: CreateTable, scope: ViewScope) -> Result<Statement> {
        let mut names = Vec::new();
        if self.sees("(") && self.sees_at(self.past_parentheses(0), "USING") {
            table.columns = self.tuple(Self::column_definition)?;
        } else if self.sees("(") {
            names = self.tuple(|parser| {
                parser.identifier().and_then(|name| parser.after("COMMENT", Self::string).map(|_| name))
            })?;
        }
        self.table_clauses(&mut table)?;
        let CreateTable { name, replace, if_missing, comment, provider, columns, options, .. } = table;
        let start = self.position + 1;
        let query = match provider {
            None => self.expect("AS").and_then(|()| self.query())?.with_column_names(names),
            format => {
                let schema = (!columns.is_empty())
                    .then(|| DataType::structure(columns.into_iter().map(|column| column.field)).to_json().to_string());
                let source =
                    read::DataSource { format, schema, options: options.into_iter().collect(), ..Default::default() };
                RelType::Read(Read { is_streaming: false, read_type: Some(read::ReadType::DataSource(source)) }).into()
            }
        };
        let text = self.text_since(start).to_owned();
        Ok(Statement::CreateView(Box::new(CreateView { name, scope, replace, if_missing, comment, query, text })))
    }

    fn function_body(&mut self) -> Result<FunctionBody> {
        let (mut columns, mut data_type) = (None, None);
        if self.eat("RETURNS TABLE") {
            let declared = if self.sees("(") { self.tuple(Self::column_definition)? } else { vec![] };
            columns = Some(declared.into_iter().map(|column| column.field).collect_vec());
        } else {
            data_type = self.after("RETURNS", Self::data_type)?;
        }
        let traits = ["LANGUAGE SQL", "DETERMINISTIC", "NOT DETERMINISTIC", "CONTAINS SQL", "READS SQL DATA"];
        while self.eat_any(&traits).is_some() || self.after("COMMENT", Self::string)?.is_some() {}
        self.expect("RETURN")?;
        Ok(match columns {
            Some(columns) => FunctionBody::Table(self.query()?, columns),
            None if self.sees_any(&["SELECT", "WITH"]) => {
                FunctionBody::Scalar(Phrase::Subquery(Subquery::Scalar, self.query()?).into(), data_type)
            }
            None => FunctionBody::Scalar(self.expression()?, data_type),
        })
    }

    fn column_definition(&mut self) -> Result<ColumnDefinition> {
        let mut column =
            ColumnDefinition { field: Field::new(self.identifier()?, self.data_type()?, true), default: None };
        while let Some(option) = self.eat_any(&["NOT NULL", "COMMENT", "DEFAULT", "GENERATED", "PRIMARY KEY", "CHECK"])
        {
            match option {
                "NOT NULL" => column.field.nullable = false,
                "COMMENT" => column.field.metadata = Some(json!({"comment": self.string()?}).to_string().into()),
                "DEFAULT" => {
                    let start = self.position;
                    self.value()?;
                    column.default = Some(self.text_since(start).to_owned());
                }
                _ => return Err(Error::unsupported(format!("{option} on a column"))),
            }
        }
        Ok(column)
    }

    pub fn property_key(&mut self) -> Result<String> {
        if self.sees_string(0) { Ok(self.single_string()) } else { Ok(self.name()?.join(".")) }
    }

    fn properties(&mut self) -> Result<Properties> {
        let property = |parser: &mut Self| {
            let key = parser.property_key()?;
            parser.eat("=");
            let is_text = parser.sees_string(0) || parser.sees_any(&[":", "?"]);
            Ok((key, if is_text { parser.string()? } else { parser.advance().to_lowercase() }))
        };
        Ok(self.tuple(property)?.into_iter().collect())
    }

    pub fn alter(&mut self) -> Result<Statement> {
        let (object, table) = (self.object()?, self.name()?);
        if object == Object::View && self.sees("AS") {
            return Err(Error::unsupported("ALTER VIEW … AS; use CREATE OR REPLACE VIEW"));
        }
        let changes = [
            "RENAME TO",
            "ADD COLUMNS",
            "ADD COLUMN",
            "SET TBLPROPERTIES",
            "UNSET TBLPROPERTIES",
            "RECOVER PARTITIONS",
            "RENAME COLUMN",
            "DROP COLUMNS",
            "DROP COLUMN",
            "REPLACE COLUMNS",
            "DROP",
            "ALTER COLUMN",
            "CHANGE COLUMN",
        ];
        let change = match self.eat_any(&changes) {
            Some("RENAME TO") => Change::Rename(self.name()?),
            Some("ADD COLUMNS" | "ADD COLUMN") if self.sees("(") => {
                Change::AddColumns(self.tuple(Self::column_definition)?)
            }
            Some("ADD COLUMNS" | "ADD COLUMN") => Change::AddColumns(self.list(Self::column_definition)?),
            Some("SET TBLPROPERTIES") => Change::SetProperties(self.properties()?),
            Some("UNSET TBLPROPERTIES") => {
                self.eat("IF EXISTS");
                Change::UnsetProperties(self.tuple(Self::property_key)?)
            }
            Some("RECOVER PARTITIONS") => return Ok(Statement::Refresh(table)),
            Some("DROP") => Change::DropPartitions {
                if_exists: self.eat("IF EXISTS"),
                partitions: self.list(Self::partition_spec)?,
            },
            Some("ALTER COLUMN" | "CHANGE COLUMN") if self.sees_at(1, "COMMENT") => {
                Change::CommentColumn(self.identifier()?, self.expect("COMMENT").and_then(|()| self.string())?)
            }
            Some("ALTER COLUMN" | "CHANGE COLUMN") | None => {
                return Err(Error::unsupported(format!("ALTER TABLE … {}", self.rest())));
            }
            Some(refused) => {
                self.rest();
                Change::Refused(refused)
            }
        };
        Ok(Statement::Alter { table, change })
    }

    pub fn drop(&mut self) -> Result<Statement> {
        self.eat_any(&["TEMPORARY", "TEMP"]);
        let (object, if_exists, name) = (self.object()?, self.eat("IF EXISTS"), self.name()?);
        Ok(Statement::Drop {
            object,
            name,
            if_exists,
            cascade: self.eat_any(&["CASCADE", "RESTRICT", "PURGE"]) == Some("CASCADE"),
        })
    }
}
