//! The tables of a report.

use super::findings::{self, rate};
use super::statistics::mean;
use super::summary::{Cell, Summary};
use super::table::{NONE, Table, figure};
use crate::text::{shorten, size};

pub fn overview(summary: &Summary) -> Vec<Table> {
    let mut tables = vec![findings::results(summary), findings::comparisons(summary)];
    tables.extend([findings::kinds(summary), findings::upkeep(summary), arms(summary)]);
    tables.extend(summary.rtts_ms.iter().map(|&rtt_ms| by_question(summary, rtt_ms)));
    tables.extend([duels(summary), failures(summary)]);
    tables.retain(|table| !table.is_empty());
    tables
}

pub fn details(summary: &Summary) -> Vec<Table> {
    let each = (summary.together == 1).then(|| cells(summary));
    [sizes(summary)].into_iter().chain(each).chain([conditions(summary)]).collect()
}

fn arms(summary: &Summary) -> Table {
    let note = "Loop time is the geometric mean of the medians of the questions that every arm \
        passed. The other figures are means of the questions' medians. Set-up is outside the loop.";
    let header = [
        "arm",
        "RTT ms",
        "loop ms",
        "tool ms",
        "model ms",
        "set-up ms",
        "calls",
        "failed",
        "output",
        "tokens",
        "trips",
        "db bytes",
    ];
    let mut table = Table::new("Where a question's time and bytes go", note, 1, &header);
    for &rtt_ms in &summary.rtts_ms {
        for arm in &summary.arms {
            let cells = summary.cells(&arm.name, rtt_ms);
            let average =
                |measure: fn(&Cell) -> Option<f64>| mean(cells.clone().filter_map(measure));
            table.push([
                arm.name.clone(),
                rtt_ms.to_string(),
                figure(summary.typical_loop_ms(&arm.name, rtt_ms)),
                figure(average(|cell| cell.model_ms.and(cell.tool_ms))),
                figure(average(|cell| cell.model_ms)),
                figure(average(|cell| cell.setup_ms)),
                figure(average(|cell| cell.tool_calls)),
                figure(average(|cell| cell.failed_calls)),
                bytes(average(|cell| cell.output_bytes)),
                figure(average(|cell| cell.tokens)),
                figure(average(|cell| cell.db_round_trips)),
                bytes(average(|cell| cell.db_bytes)),
            ]);
        }
    }
    table.without_empty_columns()
}

fn by_question(summary: &Summary, rtt_ms: u32) -> Table {
    let note = "Of the trials that passed; a count follows where some did not. Reads are the \
        documents that the answer rests on.";
    let mut header = vec!["question", "tier", "reads"];
    header.extend(summary.arms.iter().map(|arm| arm.name.as_str()));
    let (title, note) = match summary.together {
        1 => (format!("Median loop time in ms, at {rtt_ms} ms a round trip"), note),
        _ => (
            format!("Each question, at {rtt_ms} ms a round trip"),
            "How many of its trials passed.",
        ),
    };
    let mut table = Table::new(title, note, 2, &header);
    for Cell { question, tier, reads, .. } in summary.questions(rtt_ms) {
        let times = summary.arms.iter().map(|arm| {
            match summary.cells(&arm.name, rtt_ms).find(|cell| cell.question == *question) {
                None => NONE.into(),
                Some(cell) if summary.together > 1 => format!("{}/{}", cell.passed, cell.trials),
                Some(cell) if cell.passed == cell.trials => figure(cell.loop_ms),
                Some(cell) => format!("{} ({}/{})", figure(cell.loop_ms), cell.passed, cell.trials),
            }
        });
        table.push([question.clone(), tier.name().into(), whole(*reads)].into_iter().chain(times));
    }
    table.without_empty_columns()
}

fn duels(summary: &Summary) -> Table {
    let note = "An arm wins a question when the other takes over 10% longer and the 95% interval \
        of that ratio leaves out 1, or when its pass rate's interval lies above the other's. A time \
        ratio under 1 means that the first arm is faster.";
    let header =
        ["arm", "against", "RTT ms", "wins", "ties", "losses", "too few runs", "time ratio"];
    let mut table = Table::new("Questions won, tied and lost on loop time", note, 2, &header);
    for duel in &summary.duels {
        let counts = [duel.rtt_ms.into(), duel.wins, duel.ties, duel.losses, duel.too_few_runs]
            .map(|n| n.to_string());
        let ratio = duel.time_ratio.map_or(NONE.into(), |ratio| format!("{ratio:.2}"));
        table.push(
            [duel.arm.clone(), duel.against.clone()].into_iter().chain(counts).chain([ratio]),
        );
    }
    table
}

fn failures(summary: &Summary) -> Table {
    let note = "An error, a timeout or a limit fails its trial, as a wrong answer does.";
    let mut table = Table::new("Failures", note, 3, &["question", "arm", "reason", "trials"]);
    for failure in &summary.failures {
        let reason = shorten(&failure.reason, 100).into_owned();
        table.push([
            failure.question.clone(),
            failure.arm.clone(),
            reason,
            failure.trials.to_string(),
        ]);
    }
    table
}

fn sizes(summary: &Summary) -> Table {
    let note = "Lines of Rust and SQL in this project that the arm relies on, with its command line \
        and its wording, and without comments, tests or libraries. \
        What the product's commands share is counted for each. The arms differ in scope, and size is no \
        measure of maintenance.";
    let mut table =
        Table::new("The code you own", note, 1, &["arm", "source lines", "prompt bytes"]);
    for arm in &summary.arms {
        table.push([arm.name.clone(), whole(arm.source_lines), arm.prompt_bytes.to_string()]);
    }
    table
}

fn cells(summary: &Summary) -> Table {
    let note = "Medians, and the spread of the loop time: its middle half and its whole range.";
    let header = [
        "question",
        "arm",
        "RTT ms",
        summary.passing_means,
        "loop ms",
        "middle half",
        "range",
        "tool ms",
        "model ms",
        "calls",
        "output",
        "tokens",
        "trips",
        "db bytes",
    ];
    let mut table = Table::new("Each question", note, 2, &header);
    let span = |low: Option<f64>, high| {
        low.map_or(NONE.into(), |_| format!("{}–{}", figure(low), figure(high)))
    };
    for cell in &summary.cells {
        table.push([
            cell.question.clone(),
            cell.arm.clone(),
            cell.rtt_ms.to_string(),
            rate(cell.passed, cell.trials),
            figure(cell.loop_ms),
            span(cell.loop_ms_q1, cell.loop_ms_q3),
            span(cell.loop_ms_min, cell.loop_ms_max),
            figure(cell.model_ms.and(cell.tool_ms)),
            figure(cell.model_ms),
            figure(cell.tool_calls),
            bytes(cell.output_bytes),
            figure(cell.tokens),
            figure(cell.db_round_trips),
            bytes(cell.db_bytes),
        ]);
    }
    table.without_empty_columns()
}

fn conditions(summary: &Summary) -> Table {
    let mut table = Table::new("Conditions", "The same for every trial.", 2, &["name", "value"]);
    for (name, value) in &summary.conditions {
        table.push([name.clone(), value.clone()]);
    }
    table
}

fn bytes(value: Option<f64>) -> String {
    value.map_or(NONE.into(), |value| size(value.round() as u64))
}

fn whole(value: Option<u64>) -> String {
    value.map_or(NONE.into(), |value| value.to_string())
}
