//! Functions that a read-only transaction lets through, though they act on the server.
//!
//! The list stops accidents. It cannot see inside a view or another function, so the real boundary
//! is a login that may only read.

use super::lexer::{Token, TokenKind};
use crate::error::{Error, ErrorCode, Result};

/// What they do, and their names, where `*` stands for any text.
const REFUSED: [(&str, &str); 6] = [
    ("changes a setting", "set_config"),
    (
        "acts on the server",
        "pg_terminate_backend pg_cancel_backend pg_reload_conf pg_rotate_logfile* pg_promote pg_switch_wal \
         pg_create_restore_point pg_backup_start pg_backup_stop pg_start_backup pg_stop_backup \
         pg_wal_replay_pause pg_wal_replay_resume pg_log_backend_memory_contexts pg_log_standby_snapshot \
         pg_stat_reset* pg_stat_statements_reset pg_notify pg_import_system_collations pg_prewarm \
         pg_buffercache_evict* pg_truncate_visibility_map heap_force_* brin_summarize_* brin_desummarize_range \
         gin_clean_pending_list pg_restore_*_stats pg_clear_*_stats",
    ),
    (
        "changes replication state",
        "pg_create_*_replication_slot pg_copy_*_replication_slot pg_drop_replication_slot \
         pg_replication_slot_advance pg_sync_replication_slots pg_logical_slot_get_* pg_logical_emit_message \
         pg_replication_origin_create pg_replication_origin_drop pg_replication_origin_advance \
         pg_replication_origin_*_setup pg_replication_origin_*_reset",
    ),
    (
        "holds or releases a lock beyond the query",
        "pg_advisory_lock* pg_try_advisory_lock* pg_advisory_unlock*",
    ),
    (
        "reads or writes the server's files or large objects",
        "pg_read_file* pg_read_binary_file pg_ls_dir pg_stat_file pg_file_write pg_file_rename pg_file_unlink \
         pg_file_sync lo_import lo_export lo_create lo_creat lo_unlink lo_put lo_from_bytea lo_truncate* lowrite",
    ),
    (
        "runs SQL that cannot be checked",
        "dblink dblink_exec dblink_connect* dblink_open dblink_send_query query_to_xml* run_command_on_*",
    ),
];

pub fn refuse_calls(tokens: &[Token<'_>]) -> Result<()> {
    for (at, token) in tokens.iter().enumerate() {
        // `(pid).pg_terminate_backend` is a call too.
        let called = tokens.get(at + 1).is_some_and(|next| next.is_any(&["(", "UESCAPE"]))
            || matches!(&tokens[..at], [.., close, dot] if close.is(")") && dot.is("."));
        if !called {
            continue;
        }
        let effect = match token.name() {
            Some(name) => effect_of(&name),
            None if token.kind == TokenKind::QuotedName => {
                Some("hides its name in Unicode escapes")
            }
            None => None,
        };
        if let Some(effect) = effect {
            let message = format!("refused: {}() {effect}", token.text);
            return Err(Error::new(ErrorCode::NotReadOnly, message)
                .with_hint("leave the call out, or run it with psql if you mean it"));
        }
    }
    Ok(())
}

fn effect_of(name: &str) -> Option<&'static str> {
    let matches = |pattern: &str| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    };
    REFUSED.iter().find(|(_, patterns)| patterns.split(' ').any(matches)).map(|(effect, _)| *effect)
}
