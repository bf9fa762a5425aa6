//! Decides which worker runs which task. It knows nothing of plans, and owns no clock.

use std::collections::{HashSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::JobId;

/// How many waiting tasks an executor looks through for one whose cached input it holds.
const LOOK_AHEAD: usize = 64;

/// One attempt at one partition of a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TaskId {
    pub job: JobId,
    pub stage: u32,
    pub partition: u32,
    pub attempt: u32,
}

#[derive(Clone)]
pub(super) struct Request {
    pub id: TaskId,
    /// Sending it to an executor would take longer than running it.
    pub tiny: bool,
    /// The largest cached partition that it reads.
    pub cached: Option<(u64, u32)>,
}

#[derive(Default)]
struct Executor {
    running: Option<Request>,
    /// The cached partitions that it has read, and so probably holds decoded.
    holds: HashSet<(u64, u32)>,
}

#[derive(Default)]
pub(super) struct Scheduler {
    /// Those past `usable` are given nothing new.
    executors: Vec<Executor>,
    usable: usize,
    waiting: VecDeque<Request>,
    tiny: VecDeque<Request>,
}

impl Scheduler {
    pub fn set_executors(&mut self, count: usize) {
        self.executors.resize_with(self.executors.len().max(count), Executor::default);
        self.usable = count;
    }

    pub fn enqueue(&mut self, request: Request) {
        if request.tiny { self.tiny.push_back(request) } else { self.waiting.push_back(request) }
    }

    /// Gives an idle executor a task.
    pub fn assign(&mut self) -> Option<(u32, TaskId)> {
        let idle = || self.executors[..self.usable].iter().enumerate().filter(|(_, slot)| slot.running.is_none());
        let (first_idle, _) = idle().next()?;
        let holder = |request: &Request| {
            let cached = request.cached?;
            idle().find(|(_, executor)| executor.holds.contains(&cached)).map(|(index, _)| index)
        };
        let mut candidates = self.waiting.iter().take(LOOK_AHEAD).enumerate();
        let preferred = candidates.find_map(|(place, request)| Some((place, holder(request)?)));
        let (place, index) = preferred.unwrap_or((0, first_idle));
        let request = self.waiting.remove(place)?;
        let (executor, id) = (&mut self.executors[index], request.id);
        executor.holds.extend(request.cached);
        executor.running = Some(request);
        Some((index as u32, id))
    }

    pub fn assign_to_driver(&mut self) -> Option<TaskId> {
        let without_executors = self.usable == 0;
        let request = self.tiny.pop_front().or_else(|| self.waiting.pop_front_if(|_| without_executors));
        request.map(|request| request.id)
    }

    /// Frees the task's executor. `None` if no executor was running it.
    pub fn release(&mut self, id: TaskId) -> Option<Request> {
        self.executors.iter_mut().find_map(|executor| executor.running.take_if(|running| running.id == id))
    }

    /// Puts a fresh executor in a lost one's place, and gives what that was running.
    pub fn replace(&mut self, executor: u32) -> Option<Request> {
        std::mem::take(self.executors.get_mut(executor as usize)?).running
    }

    /// Drops a job's waiting tasks, and gives those that are running.
    pub fn withdraw(&mut self, job: JobId) -> Vec<(u32, TaskId)> {
        self.waiting.retain(|request| request.id.job != job);
        self.tiny.retain(|request| request.id.job != job);
        let running = (0..).zip(&self.executors).filter_map(|(index, slot)| Some((index, slot.running.as_ref()?.id)));
        running.filter(|(_, id)| id.job == job).collect()
    }

    pub fn is_running(&self, id: TaskId) -> bool {
        self.executors.iter().any(|executor| executor.running.as_ref().is_some_and(|running| running.id == id))
    }

    pub fn forget_cache(&mut self, cache: u64) {
        for executor in &mut self.executors {
            executor.holds.retain(|(held, _)| *held != cache);
        }
    }
}
