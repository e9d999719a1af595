//! What a workbook's XML says that calamine does not pass on.

use std::io::{self, BufReader};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::table::input::content::{Content, Cursor};
use crate::table::input::reading::Reading;

#[derive(Default)]
pub struct Markup {
    /// Whether the program that wrote it left the formulas for a spreadsheet to calculate.
    pub asks_for_calculation: bool,
    pub hidden_rows: u64,
    pub first_hidden_row: Option<u32>,
}

impl Markup {
    pub fn read(content: &Content, sheet: &str, reading: &Reading) -> io::Result<Self> {
        let mut package = Package(ZipArchive::new(content.reader(0))?);
        let (mut markup, mut sheet_id, mut target) = (Self::default(), None, String::new());
        package.for_each_element("xl/workbook.xml", |name, element| match name {
            "calcPr" => markup.asks_for_calculation = is_set(element, "fullCalcOnLoad"),
            "sheet" if attribute(element, "name").as_deref() == Some(sheet) => {
                sheet_id = attribute(element, "id");
            }
            _ => {}
        })?;
        package.for_each_element("xl/_rels/workbook.xml.rels", |_, element| {
            if sheet_id.is_some() && attribute(element, "Id") == sheet_id {
                target = attribute(element, "Target").unwrap_or_default();
            }
        })?;
        let path = target.strip_prefix('/').map_or(format!("xl/{target}"), str::to_owned);
        let mut line: u32 = 0;
        package.for_each_element(&path, |name, element| {
            if name != "row" {
                return;
            }
            let stated = attribute(element, "r").and_then(|number| number.parse().ok());
            line = stated.unwrap_or(line.saturating_add(1));
            if is_set(element, "hidden") && reading.options().includes(line) {
                markup.hidden_rows += 1;
                markup.first_hidden_row.get_or_insert(line);
            }
        })?;
        Ok(markup)
    }
}

struct Package(ZipArchive<BufReader<Cursor>>);

impl Package {
    /// Visits each element with its name. A part that the package keeps elsewhere has none.
    fn for_each_element(
        &mut self,
        path: &str,
        mut visit: impl FnMut(&str, &BytesStart<'_>),
    ) -> io::Result<()> {
        let Some(index) = self.0.index_for_name(path) else { return Ok(()) };
        let mut xml = quick_xml::Reader::from_reader(BufReader::new(self.0.by_index(index)?));
        let mut buffer = Vec::new();
        loop {
            match xml.read_event_into(&mut buffer).map_err(io::Error::other)? {
                Event::Start(element) | Event::Empty(element) => {
                    visit(element.local_name().as_ref(), &element);
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
            buffer.clear();
        }
    }
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = element.attributes().flatten().find(|it| it.key.local_name().as_ref() == name)?;
    Some(quick_xml::escape::unescape(&found.value).ok()?.into_owned())
}

fn is_set(element: &BytesStart<'_>, name: &str) -> bool {
    matches!(attribute(element, name).as_deref(), Some("1" | "true"))
}
