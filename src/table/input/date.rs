//! Dates and times as people write them → ISO 8601.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime;

use super::number::is_digits;

/// The earliest year that two digits stand for, as POSIX has it.
pub const USUAL_FIRST_YEAR: i16 = 1969;
/// No date with a time and a zone is longer.
const MAX_BYTES: usize = 50;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[allow(clippy::enum_variant_names, reason = "`Order::Day` would not say what it means")]
pub enum Order {
    DayFirst,
    MonthFirst,
    YearFirst,
}

impl Order {
    pub const ALL: [Self; 3] = [Self::DayFirst, Self::MonthFirst, Self::YearFirst];
}

pub struct Moment<'a> {
    /// What it means in each [`Order`].
    dates: [Option<Date>; 3],
    pub time: Option<Time>,
    pub zone: Option<&'a str>,
    /// Whether the text leaves the order of its numbers to be known.
    pub needs_order: bool,
    pub has_short_year: bool,
}

impl Moment<'_> {
    /// With a short year from [`USUAL_FIRST_YEAR`] on.
    pub fn date(&self, order: Order) -> Option<Date> {
        self.dates[order as usize]
    }

    /// With a short year from `first_year` on.
    pub fn iso(&self, order: Order, first_year: i16) -> Option<String> {
        let mut date = self.date(order)?;
        if self.has_short_year {
            date = date.with().year(year_from(first_year, date.year())).build().ok()?;
        }
        Some(match self.time {
            Some(time) => format!("{date} {time}{}", self.zone.unwrap_or_default()),
            None => date.to_string(),
        })
    }
}

/// The first year from `first_year` on that ends in the same two digits as `year`.
fn year_from(first_year: i16, year: i16) -> i16 {
    first_year + (year - first_year).rem_euclid(100)
}

pub fn parse(text: &str) -> Option<Moment<'_>> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let (date, time, zone) = match text.split_once(':') {
        Some((before, _)) => {
            let (date, clock) =
                text.split_at(before.trim_end_matches(|c: char| c.is_ascii_digit()).len());
            let (time, zone) = time(clock)?;
            (date.strip_suffix(['T', ' '])?, Some(time), zone)
        }
        None => (text, None, None),
    };
    let mut parts = date.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty());
    let [Some(a), Some(b), Some(c), None] = std::array::from_fn(|_| parts.next()) else {
        return None;
    };
    let is_numeric = is_digits(a) && is_digits(b);
    let has_short_year = a.len() != 4 && c.len() == 2;
    // Three numbers are a date only with the same mark twice, and `1.2.10` is a version.
    let mark = date.get(a.len()..a.len() + 1)?;
    let is_marked = "-/.".contains(mark) && date.matches(mark).count() == 2 && date.starts_with(a);
    let is_version = mark != "/" && c.len() < 4 && a.len() < 4 && a.len() + b.len() < 4;
    if is_numeric && (!is_marked || is_version) {
        return None;
    }
    let needs_order = is_numeric && a.len() < 4;
    let dates = if needs_order {
        // Those who write points between the numbers do not put a short year first.
        let year_first = day(a, small(b), c).filter(|_| mark != ".");
        [day(c, small(b), a), day(c, small(a), b), year_first]
    } else {
        let date = match month(a) {
            Some(month) => day(c, Some(month), b),
            None if a.len() == 4 => day(a, small(b).or_else(|| month(b)), c),
            None => day(c, month(b), a),
        };
        [date; 3]
    };
    let is_date = dates.iter().any(Option::is_some);
    is_date.then_some(Moment { dates, time, zone, needs_order, has_short_year })
}

fn small(part: &str) -> Option<i8> {
    part.parse().ok().filter(|_| part.len() <= 2 && is_digits(part))
}

fn day(year: &str, month: Option<i8>, day: &str) -> Option<Date> {
    let year = match (year.len(), year.parse().ok().filter(|_| is_digits(year))?) {
        (4, year @ 1..) => year,
        (2, year) => year_from(USUAL_FIRST_YEAR, year),
        _ => return None,
    };
    Date::new(year, month?, small(day)?).ok()
}

/// An English name in full, or its first three letters, or `Sept`.
fn month(word: &str) -> Option<i8> {
    if !word.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let word = if word.eq_ignore_ascii_case("sept") { &word[..3] } else { word };
    strtime::parse(if word.len() == 3 { "%b" } else { "%B" }, word).ok()?.month()
}

/// Whether this may be a spreadsheet's count of days, for a date from 1927 on.
pub fn is_serial(text: &str) -> bool {
    let (days, fraction) = text.split_once('.').unwrap_or((text, "0"));
    days.len() == 5 && is_digits(days) && is_digits(fraction)
}

/// A bare number in a column that is stated to hold dates: `46085.5` or `20260304`.
pub fn from_number(text: &str) -> Option<Moment<'static>> {
    const SERIAL_ZERO: DateTime = jiff::civil::date(1899, 12, 30).at(0, 0, 0, 0);
    let moment = if is_serial(text) {
        let seconds = (text.parse::<f64>().ok()? * 86_400.0).round() as i64;
        SERIAL_ZERO.checked_add(SignedDuration::from_secs(seconds)).ok()?
    } else {
        text.parse().ok().filter(|_| text.len() == 8)?
    };
    let (dates, time) = ([Some(moment.date()); 3], Some(moment.time()));
    Some(Moment { dates, time, zone: None, needs_order: false, has_short_year: false })
}

fn time(text: &str) -> Option<(Time, Option<&str>)> {
    let end =
        text.find(|c: char| !c.is_ascii_digit() && c != ':' && c != '.').unwrap_or(text.len());
    let (clock, rest) = (&text[..end], text[end..].trim_start());
    let time: Time = match clock.find(':')? {
        1 => format!("0{clock}").parse().ok()?,
        _ => clock.parse().ok()?,
    };
    let on_dial = |start| {
        let hour = Some(time.hour()).filter(|hour| (1..=12).contains(hour))?;
        Some((time.with().hour(hour % 12 + start).build().ok()?, None))
    };
    match rest {
        "" => Some((time, None)),
        "AM" | "am" => on_dial(0),
        "PM" | "pm" => on_dial(12),
        "Z" | "UTC" | "GMT" => Some((time, Some("+00"))),
        _ => {
            let offset = rest.strip_prefix(['+', '-'])?;
            let is_offset =
                offset.split(':').all(|part| is_digits(part) && [2, 4].contains(&part.len()));
            (is_offset && offset < "16").then_some((time, Some(rest)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_moment_agree() {
        for (text, iso) in [
            ("2026/3/4", Some("2026-03-04")),
            ("04.03.2026 9:05", Some("2026-03-04 09:05:00")),
            ("4-Mar-26", Some("2026-03-04")),
            ("March 4, 2026, 12:30 AM", Some("2026-03-04 00:30:00")),
            ("2026-03-04T10:00:00.25Z", Some("2026-03-04 10:00:00.25+00")),
            ("2026-03-04 10:00:00 -05:30", Some("2026-03-04 10:00:00-05:30")),
            ("2026-02-30", None),
            ("1.2.10", None),
            ("1 2 2026", None),
            ("10:30", None),
            ("é1-2-3", None),
        ] {
            assert_eq!(
                parse(text)
                    .and_then(|moment| moment.iso(Order::DayFirst, USUAL_FIRST_YEAR))
                    .as_deref(),
                iso,
                "{text}"
            );
        }
    }
}
