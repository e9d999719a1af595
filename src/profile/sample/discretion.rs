//! Which columns of a table stay hidden, going by their names, their values and their neighbours.

use super::values::Values;
use crate::catalog::privacy::{Privacy, is_card};
use crate::catalog::{Column, Family};

/// So many of a column's most common values stand for all.
const JUDGED_VALUES: usize = 100;
/// A longer text is no name of a field or a setting.
const MAX_LABEL_BYTES: usize = 64;

/// Sets the privacy of each of `all`, which holds the values of `columns`.
pub fn judge(table: &str, columns: &[Column], all: &mut [Values]) {
    let judged = |(at, (column, values)): (usize, (&Column, &Values))| {
        let by_name = Privacy::of(table, &column.name);
        let is_text = matches!(column.family, Family::Text | Family::Array | Family::Short);
        let by_values = match column.family {
            Family::Boolean => return Privacy::Open,
            // Each of its keys is judged alone.
            Family::Json => return by_name,
            // As `password_changed_at`.
            Family::Time if by_name == Privacy::Closed => return Privacy::Open,
            Family::Number if are_cards(values) => Privacy::Closed,
            _ if is_text => {
                let texts = values.common().into_iter().map(|(text, _)| text);
                Privacy::of_texts(&Vec::from_iter(texts.take(JUDGED_VALUES)))
            }
            _ => Privacy::Open,
        };
        let others = columns.iter().zip(&*all).enumerate();
        let others = others.filter(|(other, (it, _))| *other != at && it.family == Family::Text);
        let labels = others.flat_map(|(_, (_, it))| it.counted.values().map(|(text, _)| &**text));
        let labels = labels.filter(|it| it.len() <= MAX_LABEL_BYTES && !it.contains(' '));
        by_name.max(by_values).max(Privacy::of_payload(&column.name, is_text, labels))
    };
    let privacies = Vec::from_iter(columns.iter().zip(&*all).enumerate().map(judged));
    all.iter_mut().zip(privacies).for_each(|(values, privacy)| values.privacy = privacy);
}

/// One long number in ten has a right check digit by chance.
fn are_cards(values: &Values) -> bool {
    values.counted.values().filter(|(number, _)| is_card(number)).count() * 2 > values.counted.len()
}
