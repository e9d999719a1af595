//! Giving way: a second connection watches who waits for our locks, and stops the work that holds them.
//!
//! A reader blocks only a migration, but every later query on that table queues behind the
//! migration. The watcher has a thread of its own, since ours may be stuck on a full pipe.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use tokio_postgres::types::{Json, Type};
use tokio_util::sync::CancellationToken;

use super::connect::{Address, Connection, Route, connect_again};
use super::lock_wait::LockWait;
use super::wait_graph::{Process, WAIT_GRAPH, WaitGraph};
use crate::control::{Call, GiveWay};
use crate::error::{Error, ErrorCode};
use crate::hint::Hint;
use crate::text::{count, one_line};

/// A call that ends sooner is not worth a second connection.
const WATCH_AFTER: Duration = Duration::from_secs(1);
/// A waiter counts when two looks in a row find it, so that a statement which is just ending may end.
const INTERVAL: Duration = Duration::from_millis(200);
/// How long the connection stays for the call's next transaction.
const LINGER: Duration = Duration::from_secs(2);
/// A pooler that has no connection to spare keeps us waiting.
const LOOK_TIMEOUT: Duration = Duration::from_secs(5);
/// A server that refuses a second connection is asked less and less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// What tells a transaction from any other, also behind a pooler or a load balancer.
pub struct TransactionId {
    pub pid: i32,
    pub began: String,
    pub server_began: String,
}

/// A transaction is watched for as long as this lives.
pub struct Watched {
    id: TransactionId,
    call: Call,
    since: Instant,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// The process that the last look found waiting for it, and its position if it is replay.
    waiter: Option<(i32, Option<String>)>,
    /// Its own waits, inside functions, and when the last look found it waiting.
    wait: Option<LockWait>,
    waiting_at: Option<Instant>,
}

impl Watched {
    /// The wait since this was last asked.
    pub fn take_wait(&self) -> Option<LockWait> {
        let mut seen = lock(&self.seen);
        Some(LockWait { is_ongoing: seen.waiting_at.take().is_some(), ..seen.wait.take()? })
    }

    fn is_due(&self) -> bool {
        self.call.age() >= WATCH_AFTER && self.since.elapsed() >= INTERVAL
    }

    fn judge(&self, graph: &WaitGraph) {
        let Some(own) = graph.get(self.id.pid).filter(|process| process.is_ours) else { return };
        let mut seen = lock(&self.seen);

        let blockers = graph.chain_from(own.pid).split_off(1);
        let now = (!blockers.is_empty()).then(Instant::now);
        let last = std::mem::replace(&mut seen.waiting_at, now);
        if now.is_some() {
            let wait = seen.wait.get_or_insert_default();
            wait.waited += last.map_or(INTERVAL, |last| last.elapsed());
            (wait.relation, wait.chain) = (own.wanted_relation.clone(), blockers);
        }

        let needs_queue = self.call.give_way() == GiveWay::ToQueue;
        let found = graph.waiter_for(own.pid).filter(|&(_, behind)| behind > 0 || !needs_queue);
        let waiter = found.map(|(waiter, _)| (waiter.pid, waiter.replay_position.clone()));
        let earlier = std::mem::replace(&mut seen.waiter, waiter);
        if let Some((waiter, behind)) = found.filter(|_| earlier == seen.waiter) {
            self.call.stop(gave_way(waiter, behind));
        }
    }
}

fn gave_way(waiter: &Process, behind: usize) -> Error {
    let wanted = match (&waiter.wanted_mode, &waiter.wanted_relation) {
        (Some(mode), Some(relation)) => format!("{mode} on {}", one_line(relation)),
        _ => "our transaction to end".to_owned(),
    };
    let queue = match behind {
        0 => String::new(),
        _ => format!(", with {} queued behind it", count(behind as u64, "session")),
    };
    let message = format!("gave way to {waiter}, which waits for {wanted}{queue}");
    Error::new(ErrorCode::Busy, message).with_hint(Hint::HoldLocks)
}

/// One watcher for each server of a database. Dropping it closes their connections.
#[derive(Default)]
pub struct Watchers(Mutex<HashMap<Address, Watcher>>);

#[derive(Default)]
struct Watcher {
    list: Arc<Mutex<List>>,
    thread: Option<JoinHandle<()>>,
    stop: CancellationToken,
}

#[derive(Default)]
struct List {
    watched: Vec<Weak<Watched>>,
    has_thread: bool,
}

impl Watchers {
    /// Where there is no second connection to the same server, the transaction just goes on.
    pub fn watch(&self, route: &Route, id: TransactionId, call: &Call) -> Arc<Watched> {
        let watched = Arc::new(Watched {
            id,
            call: call.clone(),
            since: Instant::now(),
            seen: Mutex::default(),
        });
        let mut watchers = lock(&self.0);
        let watcher = watchers.entry(route.address.clone()).or_default();
        let mut list = lock(&watcher.list);
        list.watched.push(Arc::downgrade(&watched));
        if !list.has_thread {
            let (route, shared, stop) =
                (route.clone(), Arc::clone(&watcher.list), watcher.stop.clone());
            let spawned = thread::Builder::new().spawn(move || {
                if let Ok(runtime) =
                    tokio::runtime::Builder::new_current_thread().enable_all().build()
                {
                    runtime.block_on(stop.run_until_cancelled(keep_watch(&route, &shared)));
                }
            });
            watcher.thread = spawned.ok();
            list.has_thread = watcher.thread.is_some();
        }
        watched
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.stop.cancel();
        // Its connection may be an ssh process, which must not outlive the command.
        self.thread.take().map(JoinHandle::join);
    }
}

async fn keep_watch(route: &Route, list: &Mutex<List>) {
    let (mut connection, mut last_needed) = (None, Instant::now());
    let mut pause = Duration::ZERO;
    loop {
        sleep(INTERVAL).await;
        let due = {
            let mut list = lock(list);
            list.watched.retain(|watched| watched.strong_count() > 0);
            if list.watched.is_empty() && last_needed.elapsed() > LINGER {
                list.has_thread = false;
                return;
            }
            list.watched
                .iter()
                .filter_map(Weak::upgrade)
                .filter(|it| it.is_due())
                .collect::<Vec<_>>()
        };
        if due.is_empty() {
            connection = connection.filter(|_| last_needed.elapsed() <= LINGER);
            continue;
        }
        last_needed = Instant::now();
        if connection.is_none() {
            connection = connect_again(route).await;
        }
        let graph = match &connection {
            Some(connection) => timeout(LOOK_TIMEOUT, look(connection, &due)).await.ok().flatten(),
            None => None,
        };
        match graph {
            Some(graph) => {
                pause = Duration::ZERO;
                due.iter().for_each(|watched| watched.judge(&graph));
            }
            None => {
                connection = None;
                sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause + INTERVAL);
            }
        }
    }
}

async fn look(connection: &Connection, watched: &[Arc<Watched>]) -> Option<WaitGraph> {
    let ids = || watched.iter().map(|watched| &watched.id);
    let pids = Vec::from_iter(ids().map(|id| id.pid));
    let began = Vec::from_iter(ids().map(|id| &id.began));
    let server_began = Vec::from_iter(ids().map(|id| &id.server_began));
    let parameters = [
        (&pids as _, Type::INT4_ARRAY),
        (&began as _, Type::TEXT_ARRAY),
        (&server_began as _, Type::TEXT_ARRAY),
    ];
    let rows = connection.query_typed(WAIT_GRAPH, &parameters).await.ok()?;
    let processes = rows.iter().map(|row| Some(row.try_get::<_, Json<Process>>(0).ok()?.0));
    processes.collect::<Option<_>>().map(WaitGraph)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
