//! One attempt at one address: encrypt, log in, and check the kind of server.

use std::error::Error as _;
use std::io;
use std::sync::Arc;
use std::time::Instant;

use deadpool_postgres::ClientWrapper;
use tokio_postgres::config::{SslMode as DriverSslMode, SslNegotiation};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Config, SimpleQueryMessage};

use super::connection::Connection;
use super::failure::{Failure, tls_hint};
use super::handover::{Asked, Handover};
use super::route::{Canceller, Route};
use super::socket::{self, Address};
use super::tls::{self, Channel};
use super::trust::Encryption;
use crate::db::link::Link;
use crate::db::settings::{Method, Server, Settings, SslMode, Target};
use crate::error::Error;
use crate::hint::Hint;

pub struct Attempt<'a> {
    pub settings: &'a Arc<Settings>,
    pub server: &'a Server,
    pub address: &'a Address,
    pub password: Option<&'a str>,
    pub target: Target,
}

impl Attempt<'_> {
    /// Once a server has offered TLS, nothing goes to it in plain text: whoever can break a
    /// handshake could otherwise read the session.
    pub async fn run(&self) -> Result<Connection, Failure> {
        let mode = match self.address {
            Address::Unix(_) => SslMode::Disable,
            _ => self.settings.security.mode,
        };
        // PgBouncer reports everything as a protocol violation.
        let wants_tls = |failure: &Failure| {
            [SqlState::INVALID_AUTHORIZATION_SPECIFICATION, SqlState::PROTOCOL_VIOLATION]
                .iter()
                .any(|state| failure.sqlstate() == Some(state.code()))
        };
        match self.log_in(mode >= SslMode::Prefer).await {
            Err(failure) if mode == SslMode::Allow && wants_tls(&failure) => {
                self.log_in(true).await
            }
            result => result,
        }
    }

    async fn open(&self, with_tls: bool) -> Result<Channel, Failure> {
        let transport = socket::open(self.address, self.settings).await?;
        if with_tls {
            tls::negotiate(transport, &self.server.host, &self.settings.security).await
        } else {
            Ok(Channel::plain(transport))
        }
    }

    async fn log_in(&self, with_tls: bool) -> Result<Connection, Failure> {
        let (started, asked) = (Instant::now(), Asked::default());
        let channel = self.open(with_tls).await?;
        let link = Link::new(channel.transport);
        let allowed = self.settings.security.methods.clone();
        let handover = Handover::new(channel.binding, allowed, Arc::clone(&asked));
        let logged_in = self.driver_config().connect_raw(link.clone(), handover).await;
        let method = asked.get().copied();
        let (client, driver) =
            logged_in.map_err(|cause| self.explain(cause, method, channel.encryption))?;

        let [standby, read_only] = ["in_hot_standby", "default_transaction_read_only"]
            .map(|name| driver.parameter(name).map(|value| value == "on"));
        let server_version = driver.parameter("server_version").unwrap_or_default().to_owned();
        let is_cockroach = driver.parameter("crdb_version").is_some();
        let route = Route {
            server: self.server.clone(),
            address: self.address.clone(),
            encryption: channel.encryption,
            method: method.unwrap_or(Method::None),
            login_time: started.elapsed(),
            settings: Arc::clone(self.settings),
        };
        let canceller = Canceller { token: client.cancel_token(), route };
        let task = tokio::spawn(async move { drop(driver.await) });
        let client = ClientWrapper::new(client, task);
        let connection = Connection {
            client,
            link,
            canceller,
            server_version,
            is_cockroach,
            driven: false.into(),
            is_writing: false,
        };
        self.check_kind(&connection, standby.zip(read_only)).await?;
        Ok(connection)
    }

    fn driver_config(&self) -> Config {
        let settings = self.settings;
        let mut config = Config::new();
        config.user(&settings.user).dbname(&settings.database);
        config.application_name(&settings.application_name);
        config.ssl_mode(DriverSslMode::Require).ssl_negotiation(SslNegotiation::Direct);
        config.channel_binding(settings.security.channel_binding);
        if let Some(options) = &settings.options {
            config.options(options);
        }
        if let Some(password) = self.password {
            config.password(password);
        }
        config
    }

    /// `reported` is whether it is a standby and whether it is read-only, which PostgreSQL 14 and
    /// later say unasked.
    async fn check_kind(
        &self,
        connection: &Connection,
        reported: Option<(bool, bool)>,
    ) -> Result<(), Failure> {
        let (standby, read_only) = match reported {
            _ if self.target == Target::Any => return Ok(()),
            Some((standby, read_only)) => (standby, standby || read_only),
            None => {
                let sql = "SELECT pg_is_in_recovery(), current_setting('transaction_read_only')";
                let messages = connection.simple_query(sql).await.map_err(Error::from)?;
                let state = messages.iter().find_map(|message| match message {
                    SimpleQueryMessage::Row(row) => {
                        Some((row.get(0) == Some("t"), row.get(1) == Some("on")))
                    }
                    _ => None,
                });
                state.ok_or(Failure::WrongKind("the server does not say what it is"))?
            }
        };
        Err(Failure::WrongKind(match self.target {
            Target::ReadWrite if read_only => "the session is read-only",
            Target::ReadOnly if !read_only => "the session is not read-only",
            Target::Primary if standby => "the server is a standby",
            Target::Standby | Target::PreferStandby if !standby => "the server is not a standby",
            _ => return Ok(()),
        }))
    }

    fn explain(
        &self,
        cause: tokio_postgres::Error,
        asked: Option<Method>,
        encryption: Encryption,
    ) -> Failure {
        let settings = self.settings;
        if let Some(state) = cause.code() {
            let hint = self.hint_for(state, encryption);
            let error = Error::from(cause);
            let has_own_hint = error.next_step().is_some() && error.sqlstate() != Some("08P01");
            return Failure::Refused(if has_own_hint { error } else { error.with_hint(hint) });
        }
        let broken = cause.source().and_then(|source| source.downcast_ref::<io::Error>());
        match (asked, broken) {
            (Some(Method::Other), _) => Failure::refusal(
                "the server asks for GSSAPI or SSPI, which are not supported",
                "use a login with a password or a client certificate",
            ),
            (Some(method), _) if !settings.security.methods.contains(&method) => Failure::refusal(
                format!("the server's login method is {method}, which require_auth rules out"),
                "check that this is the server you mean, and its pg_hba.conf",
            ),
            (Some(method), _) if method != Method::None && self.password.is_none() => {
                Failure::refusal(
                    format!("the server wants a password for user {}", settings.user),
                    settings.password.hint(false),
                )
            }
            // Under TLS 1.3 a server's verdict on our certificate comes after the handshake.
            (None, Some(broken)) if encryption != Encryption::None => {
                Failure::Tls(io::Error::new(broken.kind(), broken.to_string()))
            }
            (None, Some(broken)) => {
                Failure::Unreachable(io::Error::new(broken.kind(), broken.to_string()))
            }
            _ if cause.is_closed() => Failure::Unreachable(io::Error::other("it hung up")),
            _ => Failure::refusal(
                Error::from(cause).to_string(),
                "check the server's log; channel_binding=require needs TLS and a SCRAM password",
            ),
        }
    }

    fn hint_for(&self, state: &SqlState, encryption: Encryption) -> Hint {
        match *state {
            SqlState::INVALID_PASSWORD => return self.settings.password.hint(true),
            SqlState::INVALID_AUTHORIZATION_SPECIFICATION => {
                let hint = "check the user, sslmode and any client certificate against the server's pg_hba.conf";
                if encryption != Encryption::None {
                    return tls_hint(hint, self.settings.security.mode);
                }
                hint
            }
            SqlState::INVALID_CATALOG_NAME => {
                "check the name; on the database postgres, `SELECT datname FROM pg_database` lists them"
            }
            SqlState::TOO_MANY_CONNECTIONS => "try again shortly, or close other connections",
            SqlState::PROTOCOL_VIOLATION if self.settings.options.is_some() => {
                "a pooler may refuse startup options, which options, schema, PGOPTIONS and PGTZ set"
            }
            _ => "check the user, password and database, and look in the server's log",
        }
        .into()
    }
}
