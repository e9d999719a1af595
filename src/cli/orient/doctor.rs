//! `doctor`: a check of the chosen database.

use crate::call::doctor::Doctor;
use crate::catalog::notes;
use crate::cli::Context;
use crate::cli::exit::Status;
use crate::control::Call;
use crate::db::Access;
use crate::home::Home;

/// The status of any command that cannot connect.
const CANNOT_CONNECT: Status = Status(3);

/// Say which database is chosen and why, and check its connection and its login
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxd-skill doctor -d postgresql://reader@db.example.com/shop")]
pub struct Args {}

pub async fn run(context: &Context) -> anyhow::Result<()> {
    let database = context.database(Access::Guest)?;
    let doctor = Doctor {
        corpus: context.usual_corpus(),
        home: Home::from_env().ok(),
        notes: notes::locate(&database),
    };
    let diagnosis = doctor.run(&database, &Call::default()).await?;
    context.output.result(&diagnosis, &diagnosis)?;
    if diagnosis.error.is_some() { Err(CANNOT_CONNECT.into()) } else { Ok(()) }
}
