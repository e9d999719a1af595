//! Running a contest: interleaved rounds, a check that the results are equal, and raw samples.

use std::fmt::Write as _;
use std::fs::{self, File, OpenOptions};
use std::io::Write as _;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::contests::{Contest, EVENT_COLUMNS, GROUPED};
use crate::{Options, delay};

const EVENTS: &str = include_str!("events.sql");
const GNU_TIME: &str = "/usr/bin/time";

pub struct Bench {
    variables: Vec<(&'static str, String)>,
    scratch: TempDir,
    samples: File,
    /// What starting an empty shell takes, which no sample should include.
    shell_seconds: f64,
}

#[derive(Default)]
struct Series {
    seconds: Vec<f64>,
    peak_kilobytes: Option<u64>,
}

impl Bench {
    pub fn prepare(options: &Options) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let text = |path: &Path| Result::<_>::Ok(std::path::absolute(path)?.display().to_string());
        let variables = vec![
            ("CTXD", text(&options.binary)?),
            ("PYTHON", options.python.clone()),
            ("PEERS", concat!(env!("CARGO_MANIFEST_DIR"), "/benches/export/peers.py").to_owned()),
            ("TRAPS", concat!(env!("CARGO_MANIFEST_DIR"), "/benches/export/traps.sql").to_owned()),
            (
                "AGGREGATES",
                concat!(env!("CARGO_MANIFEST_DIR"), "/benches/export/aggregates.sql").to_owned(),
            ),
            ("EVENT_COLUMNS", EVENT_COLUMNS.to_owned()),
            ("GROUPED", GROUPED.to_owned()),
            ("FILES", options.files.as_deref().map(text).transpose()?.unwrap_or_default()),
            ("SCRATCH", text(scratch.path())?),
        ];
        let samples = OpenOptions::new().create(true).append(true).open(&options.samples)?;
        let mut bench = Self { variables, scratch, samples, shell_seconds: 0.0 };
        let local = bench.shell(r#""$CTXD" db url"#)?;
        let database = options.db.clone().unwrap_or(local.clone());
        let psql = bench
            .shell(r#"ls "$(pg_config --bindir)/psql" || command -v psql"#)
            .context("psql is not installed")?;
        bench.variables.extend([
            ("FAR_DB", delay::proxy(&database)?),
            ("DB", database),
            ("LOCAL_DB", local),
            ("PSQL", psql),
        ]);
        fs::write(bench.scratch.path().join("events.sql"), EVENTS)?;
        bench.shell(&format!(
            r#""$PSQL" -Xq "$DB" -c 'SELECT FROM events LIMIT 0' ||
               "$PSQL" -Xq "$DB" -v ON_ERROR_STOP=1 -v rows={} -f "$SCRATCH/events.sql""#,
            options.rows
        ))?;
        let empty = (0..51).map(|_| Ok(bench.sample("", false)?.0)).collect::<Result<_>>()?;
        bench.shell_seconds = spread(empty).1;
        Ok(bench)
    }

    pub fn run(&self, contest: &Contest, rounds: usize) -> Result<String> {
        let mut report = format!("{}\n", contest.name);
        if let Err(reason) = self.shell(contest.setup) {
            return Ok(format!("{report}  not run: {reason}\n"));
        }
        let mut entries = Vec::new();
        for &(name, modules, command) in contest.entries {
            if modules.is_empty()
                || self.shell(&format!(r#""$PYTHON" -c 'import {modules}'"#)).is_ok()
            {
                entries.push((name, command, Series::default()));
            } else {
                writeln!(report, "  {name} is not installed (Python modules: {modules})")?;
            }
        }
        let mut fingerprints = Vec::new();
        for round in 0..rounds * contest.repeats {
            for turn in 0..entries.len() {
                // Each round starts with another entry, so that none always follows the same one.
                let at = (round + turn) % entries.len();
                let (name, command, series) = &mut entries[at];
                let (seconds, peak) = self.sample(command, contest.repeats == 1)?;
                let sample = serde_json::json!({ "contest": contest.name, "entry": name, "round": round, "seconds": seconds, "peak_kb": peak });
                writeln!(&self.samples, "{sample}")?;
                series.seconds.push(seconds);
                series.peak_kilobytes = series.peak_kilobytes.max(peak);
                if round == 0 {
                    fingerprints.push(self.shell(contest.fingerprint)?);
                    ensure!(
                        fingerprints[turn] == fingerprints[0],
                        "{}: {name} wrote other data: {fingerprints:?}",
                        contest.name
                    );
                }
            }
        }
        let mut baseline = None;
        for (name, _, Series { seconds, peak_kilobytes }) in entries {
            // Round by round, since a shared machine's speed drifts between them.
            let peer = baseline.get_or_insert_with(|| seconds.clone());
            let ratios = spread(peer.iter().zip(&seconds).map(|(peer, own)| peer / own).collect());
            let (least, median, most) = spread(seconds);
            write!(report, "  {name:<24}{median:>8.4} s ({least:.4} to {most:.4})")?;
            if !contest.fingerprint.is_empty() {
                let (least, median, most) = ratios;
                write!(report, "  {median:.2}× the speed ({least:.2} to {most:.2}), equal data")?;
            }
            writeln!(
                report,
                "{}",
                peak_kilobytes
                    .map(|peak| format!("  {:.0} MB", peak as f64 * 1024e-6))
                    .unwrap_or_default()
            )?;
        }
        if !contest.remarks.is_empty() {
            writeln!(report, "  {}", self.shell(contest.remarks)?)?;
        }
        Ok(report)
    }

    /// Times one command in an empty folder. Measuring memory adds a process, so short ones go without.
    fn sample(&self, command: &str, with_memory: bool) -> Result<(f64, Option<u64>)> {
        let with_memory = with_memory && cfg!(target_os = "linux") && Path::new(GNU_TIME).exists();
        // Without the flush, an entry would pay for writing out the result of the one before.
        self.shell(if with_memory { "rm -rf out .out.*; sync" } else { "rm -rf out .out.*" })?;
        let prefix = if with_memory { format!("{GNU_TIME} -f %M -o peak") } else { String::new() };
        let started = Instant::now();
        self.shell(&format!("exec {prefix} {command}"))?;
        let seconds = started.elapsed().as_secs_f64() - self.shell_seconds;
        let peak = with_memory.then(|| {
            fs::read_to_string(self.scratch.path().join("peak")).ok()?.trim().parse().ok()
        });
        Ok((seconds, peak.flatten()))
    }

    fn shell(&self, script: &str) -> Result<String> {
        let ran = Command::new("sh")
            .args(["-ec", script])
            .envs(self.variables.clone())
            .current_dir(&self.scratch)
            .output()?;
        let complaint = String::from_utf8_lossy(&ran.stderr);
        ensure!(ran.status.success(), "{}", complaint.lines().last().unwrap_or(script));
        Ok(String::from_utf8_lossy(&ran.stdout).trim().to_owned())
    }
}

/// The least, the median and the most.
fn spread(mut samples: Vec<f64>) -> (f64, f64, f64) {
    samples.sort_by(f64::total_cmp);
    let last = samples.len() - 1;
    (samples[0], samples[last / 2].midpoint(samples[last.div_ceil(2)]), samples[last])
}
