// Times TPC-H on DuckDB-WASM as tpch.py does on Kindling: tables in memory, one warm-up, the median of three runs.
import { AsyncDuckDB, VoidLogger } from "@duckdb/duckdb-wasm";

async function timeQuery(connection, statements) {
  const times = [];
  for (let run = 0; run < 4; run++) {
    const start = performance.now();
    for (const sql of statements) await connection.query(sql);
    times.push(performance.now() - start);
  }
  return times.slice(1).sort((a, b) => a - b)[1];
}

/** The rows as text, which JavaScript cannot round. */
async function answerOf(connection, statements) {
  const rows = [];
  for (const sql of statements) {
    if (/^\s*(create|drop)\b/im.test(sql)) {
      await connection.query(sql);
    } else {
      const table = await connection.query(`SELECT COLUMNS(*)::VARCHAR FROM (${sql}\n)`);
      rows.push(...table.toArray().map((row) => row.toArray()));
    }
  }
  return rows;
}

export async function timeQueries(tables) {
  const database = new AsyncDuckDB(new VoidLogger(), new Worker("/dist/duckdb-browser-eh.worker.js"));
  await database.instantiate(`${location.origin}/dist/duckdb-eh.wasm`);
  const connection = await database.connect();
  for (const name of tables) {
    const bytes = await (await fetch(`/data/${name}.arrows`)).arrayBuffer();
    await connection.insertArrowFromIPCStream(new Uint8Array(bytes), { name });
  }
  const results = [];
  for (let query = 1; query <= 22; query++) {
    const text = await (await fetch(`/data/q${query}.sql`)).text();
    const statements = text.split(";").filter((sql) => sql.trim());
    results.push({ ms: await timeQuery(connection, statements), answer: await answerOf(connection, statements) });
  }
  return results;
}
