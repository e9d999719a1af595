//! The least and the greatest of some numbers or times, in the server's order and with its digits.

use std::cmp::Ordering;

use jiff::Timestamp;
use jiff::civil::DateTime;

use super::fingerprint::without_trailing_zeros;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// For years that jiff cannot hold. Longer than a real one, so that they lie beyond all that it can.
const SECONDS_A_YEAR: f64 = 4e7;

#[derive(Clone, Default)]
pub struct Range(Option<[End; 2]>);

#[derive(Clone)]
struct End {
    /// Orders values roughly. Their text decides between those that it takes for equal.
    position: f64,
    text: String,
}

impl Range {
    /// NaN comes last here as in PostgreSQL, so a range shows what would spoil a sum.
    pub fn add_number(&mut self, text: &str) {
        if let Ok(position) = text.parse() {
            self.add(position, text);
        }
    }

    /// A date or a timestamp, in ISO style.
    pub fn add_time(&mut self, text: &str) {
        self.add(seconds(text), text);
    }

    fn add(&mut self, position: f64, text: &str) {
        let end = || End { position, text: text.to_owned() };
        let [low, high] = self.0.get_or_insert_with(|| [end(), end()]);
        for (end, beyond) in [(low, Ordering::Less), (high, Ordering::Greater)] {
            if position.total_cmp(&end.position).then_with(|| by_digits(text, &end.text)) == beyond
            {
                end.position = position;
                text.clone_into(&mut end.text);
            }
        }
    }

    pub fn ends(&self) -> Option<[String; 2]> {
        Some(self.0.clone()?.map(|end| end.text))
    }

    /// For numbers: the ends rounded outward to one digit, and whether that left them as they were.
    pub fn rounded(&self) -> Option<([String; 2], bool)> {
        let [low, high] = self.0.as_ref()?;
        let ends = [to_one_digit(low.position, f64::floor), to_one_digit(high.position, f64::ceil)];
        let is_exact = ends == [low, high].map(|end| without_trailing_zeros(&end.text));
        Some((ends, is_exact))
    }
}

fn by_digits(one: &str, other: &str) -> Ordering {
    let magnitude = |text| (str::find(text, ['.', ' ']).unwrap_or(text.len()), text);
    let order = magnitude(one).cmp(&magnitude(other));
    if one.starts_with('-') { order.reverse() } else { order }
}

fn seconds(time: &str) -> f64 {
    let has_offset = time.get(19..).is_some_and(|rest| rest.contains(['+', '-']));
    let parsed = match has_offset {
        true => time.parse::<Timestamp>().map(Timestamp::as_duration),
        false => time.parse::<DateTime>().map(|it| it.duration_since(EPOCH)),
    };
    parsed.map(|since_epoch| since_epoch.as_secs_f64()).unwrap_or_else(|_| {
        let year = time.split('-').next().and_then(|it| it.parse().ok()).unwrap_or(f64::INFINITY);
        let is_early = time.starts_with('-') || time.ends_with("BC");
        if is_early { -(year + 1970.0) * SECONDS_A_YEAR } else { year * SECONDS_A_YEAR }
    })
}

fn to_one_digit(number: f64, round: fn(f64) -> f64) -> String {
    let scientific = format!("{number:e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return scientific.replace("inf", "Infinity");
    };
    let rounded = format!("{}e{exponent}", mantissa.parse().map_or(0.0, round));
    let plain = rounded.parse::<f64>().map(|number| number.to_string());
    plain.ok().filter(|plain| plain.len() <= 20).unwrap_or(rounded)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(add: fn(&mut Range, &str), values: &[&str]) -> Range {
        let mut range = Range::default();
        values.iter().for_each(|value| add(&mut range, value));
        range
    }

    #[test]
    fn ends_are_those_of_min_and_max() {
        let numbers =
            ["99999999999999999", "100000000000000001", "-90071992547409931", "-90071992547409930"];
        assert_eq!(
            range(Range::add_number, &numbers).ends().expect("ends"),
            [numbers[2], numbers[1]]
        );
        for ordered in [
            ["2025-10-26 02:40:00+02", "2025-10-26 02:10:00+01"],
            ["0044-03-15 BC", "0001-01-01"],
            ["9999-12-30", "9999-12-31 23:59:59+00"],
            ["9999-12-31", "20205-01-01"],
            ["-infinity", "4000-01-01 BC"],
        ] {
            assert_eq!(range(Range::add_time, &ordered).ends().expect("ends"), ordered);
        }
    }

    #[test]
    fn rounding_goes_outward_and_says_whether_it_changed_anything() {
        for (values, rounded, is_exact) in [
            (["611000", "912000"], ["600000", "1000000"], false),
            (["-0.034", "0.25"], ["-0.04", "0.3"], false),
            (["0.00", "50"], ["0", "50"], true),
            (["1.5", "NaN"], ["1", "NaN"], false),
        ] {
            let expected = Some((rounded.map(str::to_owned), is_exact));
            assert_eq!(range(Range::add_number, &values).rounded(), expected);
        }
    }
}
