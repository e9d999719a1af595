//! The database that holds the copies.

use std::fs;
use std::sync::Arc;

use tokio::sync::Mutex;

use super::copy::random_id;
use super::prune::{drop_leftovers, prune};
use super::session::Copies;
use crate::control::Call;
use crate::db::Connection;
use crate::db::local::{LocalServer, Role};
use crate::error::Result;
use crate::home::Home;
use crate::table::input::With;
use crate::table::slice::Retention;

const SET_UP: &str = include_str!("../../../sql/scratch/set_up.sql");
const SHARED_DATABASE: &str = "ctxd_scratch";
/// In the home once there may be copies. Without it, removing a slice starts no server.
const MARKER: &str = "scratch";

/// Clones share a database.
#[derive(Clone, Default)]
pub struct Scratch {
    private: Option<Arc<Private>>,
}

struct Private {
    database: String,
    /// The database is pruned once nobody is connected to it.
    keeper: Mutex<Option<Connection>>,
}

impl Scratch {
    /// For a client that may not see even the names of other files and their columns. The default is
    /// the database that every command shares.
    pub fn private() -> Self {
        let database = format!("{SHARED_DATABASE}_{}", random_id());
        Self { private: Some(Arc::new(Private { database, keeper: Mutex::default() })) }
    }

    /// Loads those of `files` that have no copy yet.
    pub async fn open(&self, files: &[With], call: &Call) -> Result<Copies> {
        let server = LocalServer::new(Home::from_env()?);
        let name = self.private.as_ref().map_or(SHARED_DATABASE, |private| &private.database);
        let open = async {
            let owner = connect(&server, name).await?;
            if let Some(private) = &self.private {
                let mut keeper = private.keeper.lock().await;
                if keeper.as_ref().is_none_or(|keeper| keeper.is_closed()) {
                    *keeper = Some(server.connect_scratch(name).await?);
                }
            }
            Copies::open(owner, files, |login| server.open_scratch(name, login), call).await
        };
        call.bound(Box::pin(open)).await
    }

    /// Drops the copies of files that are gone, and those that are past `retention`.
    pub async fn prune(retention: Retention) -> Result<()> {
        let server = Home::from_env().map(LocalServer::new).ok();
        let Some(server) = server.filter(|it| it.home().path().join(MARKER).exists()) else {
            return Ok(());
        };
        let list = "SELECT datname::text FROM pg_database WHERE starts_with(datname, $1)";
        let databases = server.connect("postgres", Role::Owner).await?;
        drop_leftovers(&databases).await?;
        for row in databases.query(list, &[&SHARED_DATABASE]).await? {
            prune(&connect(&server, row.get(0)).await?, retention, None, &[]).await?;
        }
        Ok(())
    }
}

async fn connect(server: &LocalServer, database: &str) -> Result<Connection> {
    let owner = server.connect_scratch(database).await?;
    let is_new = owner.query_typed("SELECT to_regclass('registry.copies') IS NULL", &[]).await?;
    if is_new[0].get(0) {
        owner.batch_execute(SET_UP).await?;
    }
    // A sandbox may make the home read-only. The next load then prunes in place of `slices`.
    let _ = fs::File::create_new(server.home().path().join(MARKER));
    Ok(owner)
}

impl std::fmt::Debug for Scratch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Scratch").field(&self.private.as_ref().map(|it| &it.database)).finish()
    }
}
