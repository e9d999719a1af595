//! The names that a connection string may use.

use crate::text;

/// Each of libpq's keywords, with the variable that fills it in.
pub const KEYWORDS: &[(&str, Option<&str>)] = &[
    ("service", Some("PGSERVICE")),
    ("host", Some("PGHOST")),
    ("hostaddr", Some("PGHOSTADDR")),
    ("port", Some("PGPORT")),
    ("user", Some("PGUSER")),
    ("dbname", Some("PGDATABASE")),
    ("password", Some("PGPASSWORD")),
    ("passfile", Some("PGPASSFILE")),
    ("require_auth", Some("PGREQUIREAUTH")),
    ("channel_binding", Some("PGCHANNELBINDING")),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("options", Some("PGOPTIONS")),
    ("application_name", Some("PGAPPNAME")),
    ("fallback_application_name", None),
    ("keepalives", None),
    ("keepalives_idle", None),
    ("keepalives_interval", None),
    ("keepalives_count", None),
    ("tcp_user_timeout", None),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS")),
    ("load_balance_hosts", Some("PGLOADBALANCEHOSTS")),
    ("requirepeer", Some("PGREQUIREPEER")),
    ("sslmode", Some("PGSSLMODE")),
    ("sslnegotiation", Some("PGSSLNEGOTIATION")),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslcrl", Some("PGSSLCRL")),
    ("sslcrldir", Some("PGSSLCRLDIR")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslkey", Some("PGSSLKEY")),
    ("sslcertmode", Some("PGSSLCERTMODE")),
    ("sslpassword", None),
    ("sslsni", Some("PGSSLSNI")),
    ("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION")),
    ("ssl_max_protocol_version", Some("PGSSLMAXPROTOCOLVERSION")),
    ("gssencmode", Some("PGGSSENCMODE")),
    ("min_protocol_version", Some("PGMINPROTOCOLVERSION")),
    ("replication", None),
    // Accepted and without effect: text is always UTF-8, and the rest tune what is never used.
    ("client_encoding", None),
    ("max_protocol_version", None),
    ("sslcompression", None),
    ("krbsrvname", None),
    ("gsslib", None),
    ("gssdelegation", None),
];

/// libpq's keywords that would mislead if they were accepted.
pub const UNSUPPORTED: &[&str] = &[
    "oauth_client_id",
    "oauth_client_secret",
    "oauth_issuer",
    "oauth_scope",
    "scram_client_key",
    "scram_server_key",
    "sslkeylogfile",
];

/// The keywords that say which database is meant, as opposed to how to reach it.
pub const LOCATION: &[&str] = &["service", "host", "hostaddr", "port", "user", "dbname"];

pub const SECRETS: &[&str] = &["password", "sslpassword"];

pub const FILES: &[&str] = &["passfile", "sslrootcert", "sslcrl", "sslcrldir", "sslcert", "sslkey"];

/// What ORMs and other drivers add for their own pools and caches, in lower case.
pub const FOREIGN: &[&str] = &[
    "connection_limit",
    "connecttimeout",
    "default_query_exec_mode",
    "defaultrowfetchsize",
    "encoding",
    "logintimeout",
    "max_connection_lifetime",
    "max_idle_connection_lifetime",
    "pgbouncer",
    "pool",
    "pool_max_conns",
    "pool_min_conns",
    "pool_size",
    "pool_timeout",
    "prepared_statement_cache_size",
    "prepared_statements",
    "preparethreshold",
    "rewritebatchedinserts",
    "socket_timeout",
    "sockettimeout",
    "statement_cache_capacity",
    "statement_cache_size",
    "stringtype",
    "supa",
    "tcpkeepalive",
    "uselibpqcompat",
];

/// The keyword's one spelling, if it is one.
pub fn find(name: &str) -> Option<&'static str> {
    KEYWORDS.iter().map(|&(keyword, _)| keyword).find(|&keyword| keyword == name)
}

pub fn nearest(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    match name.as_str() {
        "database" | "db" => return Some("dbname"),
        "username" => return Some("user"),
        _ => {}
    }
    text::nearest(&name, KEYWORDS.iter().map(|&(keyword, _)| keyword), |keyword| keyword, 1).pop()
}
