//! A script's results as one workbook, whose last sheet says how they came about.

use super::delivered::Delivery;
use super::outcome::{Item, Outcome};
use super::run::Run;
use crate::control::blocking;
use crate::error::Result;
use crate::sql::Statement;
use crate::table::slice::{Format, Manifest, Outlet, Workbook};

impl Run<'_> {
    /// Writes the sheets as one file, unless a statement failed.
    pub(super) async fn write_workbook(
        &self,
        workbook: Workbook,
        outlet: &Outlet,
        items: &mut [Item],
    ) -> Result<()> {
        let is_alone = items.len() == 1;
        let names =
            Workbook::names(items.iter().map(|it| it.label.as_deref().filter(|_| !is_alone)));
        let outcomes = Vec::from_iter(items.iter().flat_map(|item| &item.result));
        let mut file = None;
        if outcomes.len() == items.len() {
            let manifest = self.workbook_manifest(&workbook, &outcomes);
            let about = self.about(&manifest, &names, &outcomes);
            let (names, sent_to) = (names.clone(), outlet.clone());
            let (output, call) = (self.output.clone(), self.context.call.clone());
            let write =
                blocking(move || workbook.write(names, &about, sent_to, manifest, &output, &call));
            // Wait for a staged file to go, but never for a reader that has stopped reading.
            file = Some(match outlet {
                Outlet::Slice(_) | Outlet::BySize => write.await?,
                _ => self.context.call.bound(write).await?,
            });
        }
        for (item, name) in items.iter_mut().zip(names) {
            let Ok(Outcome { result: sheet, .. }) = &mut item.result else { continue };
            sheet.bytes = file.as_ref().map_or(0, |file| file.bytes);
            sheet.delivery = match &file {
                Some(file) if is_alone && file.is_slice => Delivery::Slice(file.path.clone()),
                Some(_) if is_alone => Delivery::Streamed,
                _ => Delivery::Sheet { name, path: file.as_ref().map(|file| file.path.clone()) },
            };
        }
        Ok(())
    }

    fn workbook_manifest(&self, workbook: &Workbook, outcomes: &[&Outcome]) -> Manifest {
        let statements = Vec::from_iter(self.script.statements());
        let provenance = self.provenance(self.script.bound.clone(), &statements, &workbook.locale);
        let rows = outcomes.iter().map(|outcome| outcome.row_count()).sum();
        provenance.manifest(Some(Format::Xlsx), false, &outcomes[0].result.columns, rows)
    }

    /// The rows of the last sheet: which sheet each is about, what it states, and the text.
    fn about(
        &self,
        manifest: &Manifest,
        names: &[String],
        outcomes: &[&Outcome],
    ) -> Vec<[String; 3]> {
        let mut rows = Vec::new();
        let mut add =
            |sheet: &str, item: &str, text: &str| rows.push([sheet, item, text].map(str::to_owned));
        add("", "Database", &manifest.database);
        add("", "Written at", &manifest.created_at);
        manifest.locale.time_zone.iter().for_each(|zone| add("", "Time zone", zone));
        let sheets = names.iter().zip(outcomes).zip(self.script.statements());
        for ((name, outcome), statement) in sheets {
            let (sql, values) = self.script.alone(statement);
            add(name, "SQL", sql.trim());
            values
                .iter()
                .zip(1..)
                .for_each(|(value, number)| add(name, &format!("${number}"), value));
            inputs(statement).for_each(|(item, text)| add(name, item, text));
            outcome.findings.to_string().lines().for_each(|line| add(name, "Check", line));
        }
        rows
    }
}

fn inputs(statement: &Statement) -> impl Iterator<Item = (&str, &String)> {
    let files = statement.local_tables().iter().map(|table| ("File", &table.summary));
    files.chain(statement.definitions().iter().map(|it| ("Definition", &it.text)))
}
