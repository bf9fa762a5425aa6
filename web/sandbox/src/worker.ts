/** A worker's entry point. Its first message says whether it is the driver or an executor. */

import { describe } from "./calls";
import { Driver } from "./driver";
import { Executor } from "./executor";
import { calls, crash } from "./link";
import type { ToExecutor, ToWorker } from "./messages";

let driver: Promise<Driver>;

function fail(error: unknown): void {
  crash(describe(error));
}

function command(driver: Driver, message: ToWorker): void {
  if ("request" in message) driver.answer(message.request, message.stopToken).catch(fail);
  else if ("stop" in message) driver.interrupt();
  else if ("files" in message) driver.workspace.receive(message.files);
  else if ("executors" in message) driver.setExecutors(message.executors);
  else if ("lost" in message) driver.pool.lost(message.lost, message.cause);
}

addEventListener("message", ({ data }: MessageEvent<ToWorker>) => {
  if ("answer" in data) {
    calls.answer(data.answer, data.result);
  } else if ("driver" in data) {
    driver = Driver.start(data.driver);
    driver.catch(fail);
  } else if ("executor" in data) {
    const executor = new Executor(data.executor.settings);
    data.port.onmessage = (event: MessageEvent<ToExecutor>) => void executor.receive(event.data, data.port).catch(fail);
  } else {
    driver.then((driver) => command(driver, data)).catch(fail);
  }
});
