//! Routes each kind of relation to the code that resolves it.

use std::rc::Rc;

use kindling_connect::relation::RelType;
use kindling_connect::syntax::Clause;
use kindling_connect::{Relation, required};
use kindling_types::{Error, Result};

use crate::frame::Frame;
use crate::selection::Selection;
use crate::{MAX_PLAN_DEPTH, Resolver};

/// Each level of nesting costs as much stack as many steps of a chain.
const NESTING_COST: usize = 2;

impl Resolver<'_> {
    pub fn relation(&mut self, relation: &Relation) -> Result<Frame> {
        // Long chains are walked in a loop, since the browser's call stack is small.
        let (mut chain, mut leaf) = (Vec::new(), relation);
        while let Some(input) = first_input(leaf) {
            self.note_references(leaf);
            chain.push(leaf);
            leaf = input;
        }
        let depth = self.plan_depth;
        if depth + chain.len() > MAX_PLAN_DEPTH {
            return Err(Error::Limit(format!(
                "A plan can be at most {MAX_PLAN_DEPTH} steps deep. Use one select, or localCheckpoint()."
            )));
        }
        self.plan_depth += NESTING_COST;
        let frame = self.source(leaf).and_then(|source| {
            chain
                .iter()
                .rev()
                .try_fold(identified(source, leaf), |input, step| Ok(identified(self.step(step, input)?, step)))
        });
        self.plan_depth = depth;
        frame
    }

    pub(crate) fn input(&mut self, relation: &Option<Box<Relation>>) -> Result<Frame> {
        self.relation(required(relation)?)
    }

    fn note_references(&mut self, relation: &Relation) {
        if let Some(RelType::WithRelations(with)) = &relation.rel_type {
            let by_id =
                with.references.iter().filter_map(|reference| Some((reference.plan_id()?, Rc::new(reference.clone()))));
            self.references.extend(by_id);
        }
    }

    fn source(&mut self, relation: &Relation) -> Result<Frame> {
        match required(&relation.rel_type)? {
            RelType::Read(read) => self.read(read, relation.plan_id()),
            RelType::LocalRelation(local) => self.local(local),
            RelType::Range(range) => {
                self.range(range.start.unwrap_or(0), range.end, range.step, range.num_partitions.map(i64::from))
            }
            RelType::Sql(_) | RelType::WithRelations(_) => self.sql(relation),
            RelType::UnresolvedTableValuedFunction(call) => self.table_function(call),
            RelType::CommonInlineUserDefinedTableFunction(function) => self.python_table(function, &function.arguments),
            RelType::Catalog(_) | RelType::CachedRemoteRelation(_) => self.environment.stateful(relation),
            RelType::Project(project) => self.select_list(&project.expressions, Frame::one_row()),
            RelType::Clause(clause) => match &**required(&clause.0)? {
                Clause::Select(select) => self.sql_select(select, Frame::one_row()),
                Clause::Values(rows) => self.values(rows),
                Clause::With { tables, recursive, body } => self.with(tables, *recursive, body),
                _ => Err(Error::internal("a clause without an input")),
            },
            RelType::MlRelation(_) => Err(Error::unsupported("MLlib")),
            RelType::ApplyInPandasWithState(_) | RelType::RelationChanges(_) => {
                Err(Error::unsupported("Structured Streaming"))
            }
            RelType::CommonInlineUserDefinedDataSource(_) => Err(Error::unsupported("Python data sources")),
            RelType::CachedLocalRelation(_) | RelType::ChunkedCachedLocalRelation(_) => {
                Err(Error::unsupported("lowering spark.sql.session.localRelationCacheThreshold"))
            }
            _ => Err(Error::unsupported("this kind of relation here")),
        }
    }

    fn step(&mut self, relation: &Relation, input: Frame) -> Result<Frame> {
        match required(&relation.rel_type)? {
            RelType::Project(x) => self.select_list(&x.expressions, input),
            RelType::WithColumns(x) => self.with_columns(&x.aliases, input),
            RelType::WithColumnsRenamed(x) => self.rename(x, input),
            RelType::Drop(x) => self.drop(x, input),
            RelType::ToDf(x) => self.to_df(&x.column_names, input),
            RelType::ToSchema(x) => self.reconcile(&required(&x.schema)?.to_spark()?, input),
            RelType::SubqueryAlias(x) => {
                Ok(input.qualified([&x.qualifier[..], std::slice::from_ref(&x.alias)].concat()))
            }
            RelType::Zip(x) => self.zip(input, required(&x.right)?),
            RelType::Filter(x) => self.filter(required(&x.condition)?, input),
            RelType::Sort(x) => self.sort(&x.order, x.is_global.unwrap_or(true), input),
            RelType::Limit(x) => crate::rows::limit(input, 0, Some(x.limit.into())),
            RelType::Offset(x) => crate::rows::limit(input, x.offset.into(), None),
            RelType::Tail(x) => crate::rows::tail(input, x.limit.into()),
            RelType::Sample(x) => self.sample(x, input),
            RelType::Deduplicate(x) => self.deduplicate(x, input),
            RelType::Repartition(x) => crate::partitions::repartition(input, x.num_partitions.into(), x.shuffle()),
            RelType::RepartitionByExpression(x) => {
                self.repartition_by(&x.partition_exprs, x.num_partitions.map(i64::from), input)
            }
            RelType::Hint(x) => self.hint(x, input),
            RelType::CollectMetrics(x) => self.observe(x, relation.plan_id().unwrap_or(0), input),
            RelType::WithWatermark(x) => self.column_named(&input, &x.event_time).map(|_| input),
            RelType::WithRelations(_) => Ok(input),
            RelType::Aggregate(x) => self.group_by(x, input),
            RelType::Join(x) => self.join(x, false, input),
            RelType::LateralJoin(x) => self.lateral_join(x, input),
            RelType::AsOfJoin(x) => self.as_of_join(x, input),
            RelType::NearestByJoin(x) => self.nearest_by_join(x, input),
            RelType::SetOp(x) => self.set_operation(x, input),
            RelType::Unpivot(x) => self.unpivot_frame(x, input),
            RelType::Transpose(x) => self.transpose(&x.index_columns, input),
            RelType::Parse(x) => self.parse_strings(x, input),
            RelType::FillNa(x) => self.fill_missing(x, input),
            RelType::DropNa(x) => self.drop_missing(x, input),
            RelType::Replace(x) => self.replace_values(x, input),
            RelType::Summary(x) => self.summary(&x.statistics, &[], input),
            RelType::Describe(x) => {
                self.summary(&["count", "mean", "stddev", "min", "max"].map(String::from), &x.cols, input)
            }
            RelType::Crosstab(x) => self.crosstab(&x.col1, &x.col2, input),
            RelType::Cov(x) => self.covariation("cov", &x.col1, &x.col2, input),
            RelType::Corr(x) => self.covariation("corr", &x.col1, &x.col2, input),
            RelType::ApproxQuantile(x) => self.quantiles(x, input),
            RelType::FreqItems(x) => self.frequent_items(x, input),
            RelType::SampleBy(x) => self.sample_by(x, input),
            RelType::MapPartitions(x) => self.map_partitions(x, input),
            RelType::GroupMap(x) => self.group_map(x, input),
            RelType::CoGroupMap(x) => self.cogroup_map(x, input),
            RelType::Clause(clause) => self.clause(required(&clause.0)?, input),
            _ => Err(Error::internal("a source with an input")),
        }
    }

    fn clause(&mut self, clause: &Clause, input: Frame) -> Result<Frame> {
        match clause {
            Clause::Select(select) => self.sql_select(select, input),
            Clause::Limit { limit, offset, .. } => self.sql_limit(limit.as_ref(), offset.as_ref(), input),
            Clause::NaturalJoin(join) => self.join(join, true, input),
            Clause::LateralView { generator, outer, alias, columns, .. } => {
                self.lateral_view(generator, *outer, alias, columns, input)
            }
            Clause::Pivot { aggregates, column, values, .. } => self.sql_pivot(aggregates, column, values, input),
            Clause::Unpivot { include_nulls, value_names, label_name, groups, .. } => {
                self.sql_unpivot(groups, label_name, value_names, *include_nulls, input)
            }
            Clause::Values(_) | Clause::With { .. } => Err(Error::internal("a source with an input")),
        }
    }

    fn select_list(&mut self, expressions: &[kindling_connect::Expression], input: Frame) -> Result<Frame> {
        let mut selection = Selection::new(input, vec![]);
        self.add_items(&mut selection, expressions)?;
        self.select(selection)
    }
}

fn identified(mut frame: Frame, relation: &Relation) -> Frame {
    if let Some(plan_id) = relation.plan_id() {
        if frame.plan_id.is_some_and(|known| known != plan_id) {
            let aggregation = frame.aggregation.clone();
            frame = frame.clone().replanned(frame.plan);
            frame.aggregation = aggregation;
        }
        frame.plan_id = Some(plan_id);
    }
    frame
}

fn first_input(relation: &Relation) -> Option<&Relation> {
    macro_rules! inputs {
        ($kind:expr; $($field:ident: $($variant:ident)|+;)+) => {
            match $kind {
                $($(RelType::$variant(x) => x.$field.as_deref(),)+)+
                _ => None,
            }
        };
    }
    match relation.as_clause() {
        Some(Clause::Select(select)) => select.input.as_ref(),
        Some(Clause::NaturalJoin(join)) => join.left.as_deref(),
        Some(
            Clause::Limit { input, .. }
            | Clause::LateralView { input, .. }
            | Clause::Pivot { input, .. }
            | Clause::Unpivot { input, .. },
        ) => Some(input),
        _ if crate::common_tables::as_sql(relation).is_some() => None,
        _ => inputs! {
            relation.rel_type.as_ref()?;
            input: Project | WithColumns | WithColumnsRenamed | Drop | ToDf | ToSchema | SubqueryAlias | Filter | Sort | Limit
                | Offset | Tail | Sample | Deduplicate | Repartition | RepartitionByExpression | Hint | CollectMetrics
                | WithWatermark | Aggregate | Unpivot | Transpose | Parse | FillNa | DropNa | Replace | Summary | Describe
                | Crosstab | Cov | Corr | ApproxQuantile | FreqItems | SampleBy | MapPartitions | GroupMap | CoGroupMap;
            left: Join | LateralJoin | AsOfJoin | NearestByJoin | Zip;
            left_input: SetOp;
            root: WithRelations;
        },
    }
}
