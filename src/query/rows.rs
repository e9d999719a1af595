//! The rows of a call's statements, one statement after another.

use std::time::Duration;

use futures_util::future::{join_all, select_all, try_join_all};
use tokio::time::timeout;

use super::custom_types::custom_types;
use super::flight::{Afterwards, Aside, Flight, Table, is_the_servers};
use super::split::{self, Split};
use crate::db::Context;
use crate::db::wire::Batch;
use crate::error::{Error, ErrorCode, Result};
use crate::sql::Statement;
use crate::table::{Column, CustomTypes, columns};

const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;";
const LOCK_PATIENCE: &str = include_str!("../../sql/query/lock_patience.sql");

const LOCK_WAIT: Duration = Duration::from_secs(5);
/// How long a result that nobody wants may go on, before the rest move to a new connection.
const SKIP_WAIT: Duration = Duration::from_secs(1);

pub type Lookup = (&'static str, Vec<String>);

#[derive(Clone, Copy)]
pub struct Plan {
    /// Whether the sink must know every type before the first row, which costs a round trip.
    pub types_first: bool,
    /// How many connections may read a lone statement.
    pub jobs: usize,
    /// Whether all statements see the same moment.
    pub snapshot: bool,
    pub check_row_security: bool,
}

/// For each statement call [`Rows::describe`], [`Rows::start`] and [`Rows::next`] in turn and then,
/// however those ended, [`Rows::advance`]. [`Rows::close`] stops the work on the server.
pub struct Rows<'a> {
    context: Context<'a>,
    plan: Plan,
    /// The current one first.
    statements: &'a [&'a Statement],
    /// The first `unfinished` of these still have rows of the current statement to send.
    flights: Vec<Flight>,
    unfinished: usize,
    /// The columns of a lone statement that waits for [`Rows::start`].
    waiting: Option<Vec<Column>>,
    types: CustomTypes,
    was_opened: bool,
    /// How `jobs` was honoured.
    pub note: Option<String>,
    /// A query of our own that rides along in the first flight, and its rows.
    lookup: Option<Lookup>,
    pub looked_up: Option<Table>,
}

impl<'a> Rows<'a> {
    pub fn new(
        context: Context<'a>,
        statements: &'a [&'a Statement],
        plan: Plan,
        lookup: Option<Lookup>,
    ) -> Self {
        let (flights, types) = Default::default();
        Self {
            context,
            plan,
            statements,
            flights,
            unfinished: 0,
            waiting: None,
            types,
            was_opened: false,
            note: None,
            lookup,
            looked_up: None,
        }
    }

    /// Sends every statement that is left, unless they are under way.
    pub async fn open(&mut self) -> Result<()> {
        if !self.flights.is_empty() {
            return Ok(());
        }
        let (Plan { jobs, snapshot, .. }, statements) = (self.plan, self.statements);
        if std::mem::replace(&mut self.was_opened, true) && snapshot {
            return Err(Error::new(
                ErrorCode::Failed,
                "not run: an earlier failure ended the snapshot",
            )
            .with_hint("fix that statement, and run them all again"));
        }
        let mut settings = self.context.settings.to_owned();
        if statements.len() > 1 && !snapshot {
            let wait =
                self.context.call.time_left().map_or(LOCK_WAIT, |left| LOCK_WAIT.min(left / 4));
            settings += &LOCK_PATIENCE.replace("{ms}", &wait.as_millis().max(1).to_string());
        }
        let context = Context { settings: &settings, ..self.context };
        let afterwards =
            Afterwards { unmoved: snapshot, row_security: self.plan.check_row_security };
        self.flights
            .push(Flight::open(context, snapshot.then_some(BEGIN_SNAPSHOT), afterwards).await?);
        let flight = &mut self.flights[0];

        let lookup = self.lookup.take();
        lookup.iter().try_for_each(|(sql, parameters)| flight.ask(sql, parameters))?;
        let waits = self.plan.types_first || jobs > 1;
        // Under a snapshot every lock is taken before the first statement runs.
        let held = if waits || snapshot { statements } else { &[] };
        held.iter().try_for_each(|statement| flight.hold(statement))?;
        if !waits {
            run_all(flight, statements)?;
        }
        flight.begun().await?;
        if lookup.is_some() {
            match flight.answer().await {
                Err(error) if !is_the_servers(&error) => return Err(error),
                table => self.looked_up = table.ok(),
            }
        }
        let mut fields = Vec::new();
        for statement in held {
            match flight.held(statement).await {
                Ok(described) => fields.extend(described),
                // It fails again in its turn.
                Err(error) if statements.len() > 1 && is_the_servers(&error) => {}
                Err(error) => return Err(error),
            }
        }
        if waits {
            self.types =
                custom_types(flight, &Vec::from_iter(fields.iter().map(|field| field.type_oid)))
                    .await?;
            match statements {
                [_] => self.waiting = Some(columns(&fields, &self.types)),
                _ => run_all(flight, statements)?,
            }
        }
        Ok(())
    }

    /// The current statement's columns. Unless the plan asks for them, custom types stay unknown.
    pub async fn describe(&mut self) -> Result<Vec<Column>> {
        self.open().await?;
        self.unfinished = 1;
        match &self.waiting {
            Some(columns) => Ok(columns.clone()),
            None => Ok(columns(&self.flights[0].fields(self.statements[0]).await?, &self.types)),
        }
    }

    /// `binary` marks the columns to send in binary rather than as text, if the plan has waited for that.
    pub async fn start(&mut self, binary: &[bool]) -> Result<()> {
        if self.waiting.take().is_none() {
            return Ok(());
        }
        let statement = self.statements[0];
        let parts = if self.plan.jobs > 1 { self.divide().await? } else { Vec::new() };
        self.unfinished = self.flights.len();
        for (at, flight) in self.flights.iter_mut().enumerate() {
            flight.run(statement, parts.get(at).map(String::as_str), binary)?;
            flight.queue_rollback()?;
        }
        try_join_all(self.flights.iter_mut().map(|flight| flight.fields(statement))).await.map(drop)
    }

    /// Replaces the first flight, which cannot keep a snapshot, with one for each of the queries
    /// that it returns. With none, the first flight reads everything.
    async fn divide(&mut self) -> Result<Vec<String>> {
        let (statement, jobs) = (self.statements[0], self.plan.jobs);
        let reason = match split::plan(&mut self.flights[0], statement, jobs).await? {
            Split::Whole(reason) => reason,
            Split::Ranges { snapshot, queries } => {
                match split::join(self.context, statement, &snapshot, &queries).await {
                    Ok(workers) => {
                        std::mem::replace(&mut self.flights, workers).remove(0).close().await;
                        self.note = Some(format!(
                            "read by {jobs} jobs under one snapshot, in no particular order"
                        ));
                        return Ok(queries);
                    }
                    Err(cause) => format!("another connection could not join: {cause}"),
                }
            }
        };
        self.note = Some(format!("one stream, because {reason}"));
        Ok(Vec::new())
    }

    /// The next rows from any stream. A failure of one stream is the failure of all.
    pub async fn next(&mut self) -> Result<Option<Batch>> {
        while self.unfinished > 0 {
            let streams = &mut self.flights[..self.unfinished];
            // Take turns, so that a stream that always has rows ready cannot starve the others.
            streams.rotate_left(1);
            let mut waits = Vec::new();
            for flight in streams.iter_mut() {
                waits.push(Box::pin(flight.next(self.statements[0])));
            }
            let (next, at, others) = select_all(waits).await;
            drop(others);
            if let Some(batch) = next? {
                return Ok(Some(batch));
            }
            self.unfinished -= 1;
            streams.swap(at, self.unfinished);
        }
        Ok(None)
    }

    /// Leaves the current statement, and returns what came with its rows.
    pub async fn advance(&mut self) -> Aside {
        self.statements = &self.statements[1..];
        let Some(flight) = self.flights.first_mut() else { return Aside::default() };
        let goes_on = !self.statements.is_empty()
            && matches!(timeout(SKIP_WAIT, flight.skip()).await, Ok(Ok(())))
            && !flight.is_tainted();
        let aside = std::mem::take(&mut flight.aside);
        if !goes_on {
            self.close().await;
        }
        aside
    }

    pub async fn close(&mut self) {
        join_all(self.flights.drain(..).map(Flight::close)).await;
    }
}

fn run_all(flight: &mut Flight, statements: &[&Statement]) -> Result<()> {
    statements.iter().try_for_each(|statement| flight.run(statement, None, &[]))?;
    flight.queue_rollback()
}
