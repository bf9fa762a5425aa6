//! `ExecutePlan`: queries, and the commands of the DataFrame API.

use std::rc::Rc;

use kindling_connect::command::CommandType;
use kindling_connect::execute_plan_response::ResponseType;
use kindling_connect::plan::OpType;
use kindling_connect::relation::RelType;
use kindling_connect::{
    self as connect, CachedRemoteRelation, CheckpointCommand, CheckpointCommandResult, Relation, required,
};
use kindling_plan::{LimitScope, Operator};
use kindling_resolver::{Frame, Routine};
use kindling_sql::ViewScope;
use kindling_types::{DataType, Error, Field, Result};

use crate::context::Context;
use crate::jobs::Step;
use crate::session::{Checkpoint, ViewBody};
use crate::show::Table;
use crate::wire;

pub fn root(plan: &Option<connect::Plan>) -> Result<&Relation> {
    match required(&required(plan)?.op_type)? {
        OpType::Root(relation) => Ok(relation),
        _ => Err(Error::unsupported("analysing a command")),
    }
}

impl Context<'_> {
    pub fn execute(&self, plan: &connect::Plan) -> Result<Step> {
        match required(&plan.op_type)? {
            OpType::Root(relation) => self.query(relation),
            OpType::Command(command) => self.command(required(&command.command_type)?),
            OpType::CompressedOperation(_) => Err(Error::unsupported("compressed plans")),
        }
    }

    fn query(&self, relation: &Relation) -> Result<Step> {
        match required(&relation.rel_type)? {
            RelType::ShowString(show) => self.show(
                "show_string",
                required(&show.input)?,
                show.num_rows,
                show.truncate,
                if show.vertical { Table::vertical } else { Table::grid },
            ),
            RelType::HtmlString(show) => {
                self.show("html_string", required(&show.input)?, show.num_rows, show.truncate, Table::html)
            }
            kind => {
                let frame = self.resolve(relation)?;
                let fields = frame.fields();
                match (kind, &frame.plan.op) {
                    (RelType::Catalog(_), Operator::Local(rows)) => {
                        Ok(Step::Done(wire::rows(&fields, vec![rows.0.clone()], &self.conf)?))
                    }
                    _ => Ok(Step::run("collect", frame.plan, move |context, output| {
                        wire::rows(&fields, output.batches, &context.conf)
                    })),
                }
            }
        }
    }

    fn show(
        &self,
        name: &'static str,
        input: &Relation,
        count: i32,
        truncate: i32,
        render: fn(&Table) -> String,
    ) -> Result<Step> {
        let (frame, count) = (self.resolve(input)?, count.max(0) as usize);
        let fields = frame.fields();
        let plan =
            frame.plan.then(Operator::Limit { offset: 0, fetch: Some(count as u64 + 1), scope: LimitScope::Global });
        Ok(Step::run("show", plan, move |context, output| {
            let table =
                Table::new(&fields, &wire::one_batch(&fields, &output.batches)?, count, truncate, &context.conf)?;
            let text = kindling_types::Value::from(render(&table)).to_array(&DataType::String)?;
            let batch = arrow::array::RecordBatch::try_from_iter([(name, text)])?;
            wire::rows(&[Field::new(name, DataType::String, false)], vec![batch], &context.conf)
        }))
    }

    fn command(&self, command: &CommandType) -> Result<Step> {
        let register =
            |name: &str, routine| self.session.names.borrow_mut().routines.insert(name.to_lowercase(), routine);
        match command {
            CommandType::SqlCommand(sql) => return self.sql_command(required(&sql.input)?),
            CommandType::WriteOperation(write) => return self.write(write),
            CommandType::WriteOperationV2(write) => return self.write_to(write),
            CommandType::CheckpointCommand(checkpoint) => return self.checkpoint(checkpoint),
            CommandType::RegisterFunction(function) => {
                if !matches!(
                    function.function,
                    Some(connect::common_inline_user_defined_function::Function::PythonUdf(_))
                ) {
                    return Err(Error::unsupported("Java and Scala functions"));
                }
                register(&function.function_name, Routine::Python(Rc::new(function.clone())));
            }
            CommandType::RegisterTableFunction(function) => {
                register(&function.function_name, Routine::PythonTable(Rc::new(function.clone())));
            }
            CommandType::CreateDataframeView(view) => {
                let body = ViewBody::Frame(self.resolve(required(&view.input)?)?);
                let invalid =
                    |_| Error::analysis("_LEGACY_ERROR_TEMP_1321", format!("Invalid view name: {}.", view.name));
                let scope = if view.is_global { ViewScope::Global } else { ViewScope::Temporary };
                self.create_temporary_view(
                    &kindling_sql::parse_name(&view.name).map_err(invalid)?,
                    scope,
                    view.replace,
                    None,
                    body,
                )?;
            }
            CommandType::RemoveCachedRemoteRelationCommand(remove) => {
                let id = &required(&remove.relation)?.relation_id;
                if let Some(checkpoint) = self.session.checkpoints.borrow_mut().remove(id) {
                    self.shared.cluster.borrow_mut().uncache(checkpoint.cache);
                }
            }
            CommandType::MergeIntoTableCommand(_) => {
                return Err(Error::unsupported("mergeInto, which needs Delta or Iceberg tables"));
            }
            CommandType::MlCommand(_) => return Err(Error::unsupported("MLlib")),
            CommandType::RegisterDataSource(_) => return Err(Error::unsupported("Python data sources")),
            CommandType::WriteStreamOperationStart(_)
            | CommandType::StreamingQueryCommand(_)
            | CommandType::StreamingQueryManagerCommand(_)
            | CommandType::StreamingQueryListenerBusCommand(_) => {
                return Err(Error::unsupported("Structured Streaming"));
            }
            _ => return Err(Error::unsupported("resource profiles, pipelines and external commands")),
        }
        Ok(Step::Done(vec![]))
    }

    fn checkpoint(&self, command: &CheckpointCommand) -> Result<Step> {
        let input = self.resolve(required(&command.relation)?)?;
        let (cache, plan) = self.checkpointed(&input.plan)?;
        let (frame, relation_id): (Frame, _) = (input.over(plan.clone()), uuid::Uuid::new_v4().to_string());
        let keep = move |context: &Context| {
            context.session.checkpoints.borrow_mut().insert(relation_id.clone(), Checkpoint { cache, frame });
            let relation = Some(CachedRemoteRelation { relation_id });
            vec![wire::response(ResponseType::CheckpointCommandResult(CheckpointCommandResult { relation }))]
        };
        if !command.eager {
            return Ok(Step::Done(keep(self)));
        }
        Ok(Step::run("checkpoint", self.counting(plan)?, |context, _| Ok(keep(context))))
    }
}
