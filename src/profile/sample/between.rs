//! What only shows between tables: copies, joins, and the traps in those.

use super::joins::{self, Join};
use super::links;
use super::read::Sample;
use super::side::Side;
use super::traps::{self, Trap};
use crate::catalog::Table;
use crate::catalog::words::{Name, Suffix};
use crate::control::Call;

/// `repeated` has each table's ids that are nearly unique, by their places.
pub fn compare(
    tables: &mut [Table],
    mut samples: Vec<Option<Sample>>,
    grains: &[Vec<usize>],
    repeated: Vec<Vec<(usize, Trap)>>,
    time: &Call,
) {
    let (originals, copies): (Vec<_>, Vec<_>) =
        copies(tables, &samples, time).into_iter().map(Option::unzip).unzip();
    let joins = joins::infer(&sides(tables, &samples, grains), &originals, |_, _| true, time);
    for ((table, sample), joins) in tables.iter_mut().zip(&samples).zip(joins) {
        if let Some(sample) = sample.as_ref().filter(|_| time.check().is_ok()) {
            table.findings.chains = links::chains(table, sample, &joins);
        }
        table.findings.inferred_joins = joins;
    }
    let loose = loose_joins(tables, &mut samples, grains, &originals, time);
    for (at, ((table, copy), repeated)) in tables.iter_mut().zip(copies).zip(repeated).enumerate() {
        let names = grains[at].iter().map(|&at| table.definition.columns[at].name.clone());
        table.findings.grain = (!grains[at].is_empty()).then(|| names.collect());
        table.findings.grain_exact &= !grains[at].is_empty();
        if let Some(sample) = &samples[at] {
            let traps = key_traps(table, sample, &loose[at], repeated);
            table.findings.cautions.splice(..0, copy.into_iter().chain(traps));
        }
    }
}

fn sides<'a>(
    tables: &'a [Table],
    samples: &'a [Option<Sample>],
    grains: &'a [Vec<usize>],
) -> Vec<Side<'a>> {
    let all = tables.iter().zip(samples).zip(grains);
    all.map(|((table, sample), grain)| Side::new(table, sample.as_ref(), grain)).collect()
}

/// For each table that is a stopped copy, its original and the evidence.
fn copies(tables: &[Table], samples: &[Option<Sample>], time: &Call) -> Vec<Option<(usize, Trap)>> {
    let read = || (0..tables.len()).filter_map(|at| Some((at, &tables[at], samples[at].as_ref()?)));
    let copy_of = |(table, sample): (&Table, &Option<Sample>)| {
        let sample = sample.as_ref().filter(|_| time.check().is_ok())?;
        // Rows that a parent shares with its child, or that a tenant's table lacks, are no copy.
        let is_unrelated = |(_, other, _): &(usize, &Table, &Sample)| {
            table.relation.survey.parent.is_none()
                && other.relation.oid != table.relation.oid
                && other.relation.survey.parent.is_none()
        };
        let mut originals: Vec<_> = read()
            .filter(is_unrelated)
            .filter(|(_, other, _)| {
                other.definition.columns.first().map(|it| &it.name)
                    == table.definition.columns.first().map(|it| &it.name)
            })
            .collect();
        originals.sort_by_key(|(_, other, _)| std::cmp::Reverse(other.relation.estimated_rows));
        originals.into_iter().find_map(|(at, original, rows)| {
            Some((at, traps::stopped_copy((table, sample), (original, rows))?))
        })
    };
    tables.iter().zip(samples).map(copy_of).collect()
}

/// The joins that ids find once their values are brought to one form. The exact prints are lost.
fn loose_joins(
    tables: &[Table],
    samples: &mut [Option<Sample>],
    grains: &[Vec<usize>],
    originals: &[Option<usize>],
    time: &Call,
) -> Vec<Vec<Join>> {
    let columns = samples.iter_mut().flatten().flat_map(|sample| &mut sample.columns);
    let in_time = columns.take_while(|_| time.check().is_ok());
    if !in_time.fold(false, |any, values| any | values.loosen()) {
        return tables.iter().map(|_| Vec::new()).collect();
    }
    let is_wanted = |at: usize, columns: &[usize]| {
        let &[column] = columns else { return false };
        let column = &tables[at].definition.columns[column];
        Name::of_column(&column.name).suffix != Suffix::None
            && join_from(&tables[at], &column.sql_name).is_none_or(|it| it.unmatched_rows > 0)
    };
    joins::infer(&sides(tables, samples, grains), originals, is_wanted, time)
}

fn join_from<'a>(table: &'a Table, column: &str) -> Option<&'a Join> {
    table.findings.inferred_joins.iter().find(|join| join.columns == [column])
}

fn key_traps(
    table: &Table,
    sample: &Sample,
    loose: &[Join],
    repeated: Vec<(usize, Trap)>,
) -> Vec<Trap> {
    let forms = loose.iter().filter_map(|join| {
        let exact = join_from(table, &join.columns[0]);
        Some((&join.columns, links::other_form((table, sample), join, exact)?))
    });
    let (mended, forms): (Vec<_>, Vec<_>) = forms.unzip();
    let joins = &table.findings.inferred_joins;
    let declared = table.definition.foreign_keys.iter().map(|key| &key.columns);
    let pointing = joins.iter().map(|join| &join.columns).chain(declared).chain(mended.clone());
    let pointing = Vec::from_iter(pointing.flatten().filter_map(|name| table.place(name)));
    // An id that points at another table repeats by design.
    let repeated = repeated.into_iter().filter(|(at, _)| !pointing.contains(at));
    let unmatched = joins.iter().filter(|join| !mended.contains(&&join.columns));
    let unmatched = unmatched.filter_map(|join| traps::unmatched(join, sample.is_whole));
    repeated.map(|(_, trap)| trap).chain(forms).chain(unmatched).collect()
}
