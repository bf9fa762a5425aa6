//! What scripts cannot arrange: a disk that fails, and a warehouse left by another run.

mod disk;

use std::rc::Rc;

use arrow::array::AsArray;
use arrow::ipc::reader::StreamReader;
use disk::Disk;
use kindling_connect::command::CommandType;
use kindling_connect::execute_plan_response::ResponseType;
use kindling_connect::plan::OpType;
use kindling_connect::relation::RelType;
use kindling_connect::{Command, ExecutePlanRequest, ExecutePlanResponse, Plan, Relation, Sql, SqlCommand};
use kindling_exec::Host;
use kindling_session::{CallId, Defaults, Reply, Service};
use kindling_types::FileSystem;
use prost::Message;

struct Spark(Service);

fn sql(query: &str) -> Relation {
    RelType::Sql(Sql { query: query.into(), ..Default::default() }).into()
}

fn command(query: &str) -> OpType {
    let command = SqlCommand { input: Some(sql(query)), ..Default::default() };
    OpType::Command(Command { command_type: Some(CommandType::SqlCommand(command)) })
}

impl Spark {
    fn on(disk: &Rc<Disk>) -> Spark {
        Spark(Service::new(disk.clone(), None, Defaults::default()))
    }

    fn submit(&mut self, operation: OpType) -> CallId {
        let request = ExecutePlanRequest { plan: Some(Plan { op_type: Some(operation) }), ..Default::default() };
        self.0.submit("ExecutePlan", &request.encode_to_vec())
    }

    fn finish(&mut self, operation: OpType) -> Result<Vec<bytes::Bytes>, String> {
        let (call, host) = (self.submit(operation), Host::new(None, || false));
        loop {
            match self.0.poll(call) {
                Reply::Done(responses) => return Ok(responses),
                Reply::Failed(status) => return Err(String::from_utf8_lossy(&status).into_owned()),
                _ => while self.0.cluster().run_in_driver(&host) {},
            }
        }
    }

    fn run(&mut self, statement: &str) -> Result<(), String> {
        self.finish(command(statement)).map(drop)
    }

    /// The sorted values of a table's column `a`.
    fn values(&mut self, table: &str) -> String {
        let query = format!("SELECT CAST(array_sort(collect_list(a)) AS STRING) FROM {table}");
        let responses = self.finish(OpType::Root(sql(&query))).unwrap();
        let Some(ResponseType::ArrowBatch(batch)) = ExecutePlanResponse::decode(&*responses[0]).unwrap().response_type
        else {
            panic!("no rows")
        };
        let rows = StreamReader::try_new(&*batch.data, None).unwrap().next().unwrap().unwrap();
        rows.column(0).as_string::<i32>().value(0).to_owned()
    }
}

fn with_table() -> (Rc<Disk>, Spark) {
    let disk = Rc::new(Disk::default());
    let mut spark = Spark::on(&disk);
    spark.run("CREATE TABLE t USING parquet AS SELECT id AS a FROM range(3)").unwrap();
    (disk, spark)
}

#[test]
fn a_table_outlives_its_engine() {
    let (disk, _) = with_table();
    assert_eq!(Spark::on(&disk).values("t"), "[0, 1, 2]");
}

#[test]
fn a_failed_job_leaves_the_table_whole() {
    let (_, mut spark) = with_table();
    let error = spark.run("INSERT OVERWRITE t SELECT 10 DIV (id - 9) FROM range(10)").unwrap_err();
    assert!(error.contains("DIVIDE_BY_ZERO"), "{error}");
    assert_eq!(spark.values("t"), "[0, 1, 2]");
}

#[test]
fn a_cancelled_write_leaves_the_table_whole() {
    let (_, mut spark) = with_table();
    let call = spark.submit(command("INSERT OVERWRITE t SELECT id FROM range(10)"));
    assert!(matches!(spark.0.poll(call), Reply::Pending));
    assert!(spark.0.cluster().run_in_driver(&Host::new(None, || false)));
    spark.0.cancel(call);
    assert_eq!(spark.values("t"), "[0, 1, 2]");
}

#[test]
fn a_disk_that_fills_part_of_the_way_leaves_the_table_whole() {
    let (disk, mut spark) = with_table();
    disk.writes_left.set(Some(1));
    assert!(spark.run("INSERT OVERWRITE t SELECT id FROM range(0, 10, 1, 4)").unwrap_err().contains("full"));
    assert_eq!(spark.values("t"), "[0, 1, 2]");
}

#[test]
fn a_version_1_catalog_opens() {
    let disk = Rc::new(Disk::default());
    disk.put("/home/spark-warehouse/.catalog.json", include_str!("catalog-v1.json"));
    disk.put("/home/spark-warehouse/shop.db/sales/city=Seoul/part-0.csv", "a\n7\n");
    let mut spark = Spark::on(&disk);
    spark.run("INSERT INTO shop.sales (city) VALUES ('Busan')").unwrap();
    assert_eq!(spark.values("shop.doubled"), "[2, 14]");
}

#[test]
fn a_newer_catalog_is_refused_and_kept() {
    let (disk, path) = (Rc::new(Disk::default()), "/home/spark-warehouse/.catalog.json");
    let newer = r#"{"version": 2, "databases": {}}"#;
    disk.put(path, newer);
    assert!(Spark::on(&disk).run("CREATE TABLE t (a INT)").unwrap_err().contains("newer Kindling"));
    assert_eq!(disk.open(path).unwrap().size(), newer.len() as u64);
}
