//! Numbers and dates as Excel shows them. `ssfmt` lays them out, and the values that it gets wrong are kept from it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ssfmt::{DateSystem, FormatOptions};

/// Excel allows no longer code.
const MAX_CODE_CHARS: usize = 255;
/// `ssfmt` writes zeros after these.
const MAX_DECIMALS: i32 = 10;
const SECONDS_IN_DAY: f64 = 86_400.0;

#[derive(Default)]
pub struct NumberFormat {
    /// "General" has none.
    layout: Option<Layout>,
}

struct Layout {
    format: ssfmt::NumberFormat,
    options: FormatOptions,
    /// For a date or a time: into how many steps a day is rounded.
    steps_in_day: Option<f64>,
    is_scientific: bool,
    /// The most digits after the point.
    decimals: i32,
}

/// The code of a format that a file gives only by its number.
pub fn built_in(id: u32) -> &'static str {
    match id {
        // These depend on the country of whoever opens the file, so they get the form that no one misreads.
        14 | 27..=31 | 34..=36 | 50..=58 => "yyyy-mm-dd",
        22 => "yyyy-mm-dd hh:mm",
        32 => "h:mm",
        33 => "h:mm:ss",
        // Excel itself saves the code of a currency. A library that gives only these numbers means dollars.
        5 | 6 | 42 => "$#,##0;($#,##0)",
        7 | 8 | 44 => "$#,##0.00;($#,##0.00)",
        41 => "#,##0;(#,##0)",
        43 => "#,##0.00;(#,##0.00)",
        47 => "mm:ss.0",
        _ => ssfmt::format_code_from_id(id).unwrap_or("General"),
    }
}

impl NumberFormat {
    pub fn new(code: &str, counts_from_1904: bool) -> Self {
        if code.eq_ignore_ascii_case("General") || code == "@" || code.chars().count() > MAX_CODE_CHARS {
            return Self::default();
        }
        // `ssfmt` would give the common year under the letters of a Japanese era.
        let code = if code.contains("gge") || code.contains("]ge") { built_in(14) } else { code };
        let layout = catch_unwind(|| ssfmt::NumberFormat::parse(code).ok()).ok().flatten().map(|format| {
            let subseconds = format.sections().iter().filter_map(|it| it.metadata.max_subsecond_precision).max();
            let steps_in_day = SECONDS_IN_DAY * 10f64.powi(subseconds.unwrap_or(0).min(3).into());
            let date_system = if counts_from_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
            Layout {
                steps_in_day: format.is_date_format().then_some(steps_in_day),
                is_scientific: ["E+", "e+", "E-", "e-"].iter().any(|exponent| code.contains(exponent)),
                decimals: code.split('.').skip(1).map(leading_digits).max().unwrap_or(0) as i32,
                options: FormatOptions { date_system, ..FormatOptions::default() },
                format,
            }
        });
        Self { layout }
    }

    pub fn is_general(&self) -> bool {
        self.layout.is_none()
    }

    pub fn is_date(&self) -> bool {
        self.layout.as_ref().is_some_and(|layout| layout.steps_in_day.is_some())
    }

    /// A value that its format cannot show, where Excel has `####`, comes as a plain number.
    pub fn show(&self, value: f64) -> String {
        self.layout.as_ref().and_then(|layout| layout.show(value)).unwrap_or_else(|| general(value))
    }
}

fn leading_digits(code: &str) -> usize {
    code.bytes().take_while(|byte| b"0#?".contains(byte)).count()
}

impl Layout {
    fn show(&self, value: f64) -> Option<String> {
        let adjusted = match self.steps_in_day {
            // `ssfmt` carries no rounded second into the minute or the day.
            Some(steps) => ((value * steps).round() + 0.01) / steps,
            // Its digits are those of a 64-bit integer.
            None if value.abs() >= 1e15 && !self.is_scientific => return None,
            None if self.decimals > MAX_DECIMALS && !self.is_scientific => return None,
            None if self.format.has_condition() || value.abs() * 10f64.powi(self.decimals) >= 1e12 => value,
            // Excel rounds the decimal digits, so that 1.005 gives 1.01.
            None => value * (1.0 + 2.0 * f64::EPSILON),
        };
        let shown = catch_unwind(AssertUnwindSafe(|| self.format.try_format(adjusted, &self.options))).ok()?.ok()?;
        let shown = shown.trim();
        let has_lost_sign = value < 0.0 && self.format.has_condition() && !shown.contains(['-', '(']);
        let is_zero = || shown.contains('0') && !shown.contains(|digit| matches!(digit, '1'..='9'));
        match shown.strip_prefix('-') {
            _ if shown.is_empty() || has_lost_sign => None,
            Some(unsigned) if is_zero() => Some(unsigned.into()),
            // Only its colour tells it from a positive one.
            None if value < 0.0
                && !is_zero()
                && self.show(-value).is_some_and(|positive| positive == shown)
                && shown.contains(|it: char| it.is_ascii_digit()) =>
            {
                Some(format!("-{shown}"))
            }
            _ => Some(shown.into()),
        }
    }
}

/// With the 15 digits that Excel keeps. It shows fewer in a narrow column, which would spoil long account numbers.
fn general(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        return (value as i64).to_string();
    } else if !value.is_finite() {
        return "#NUM!".into();
    }
    let Some(magnitude) = Some(value.abs()).filter(|magnitude| (1e-9..1e15).contains(magnitude)) else {
        let rounded = format!("{value:.14e}").parse().unwrap_or(value);
        return format!("{rounded:E}").replace('E', "E+").replace("+-", "-");
    };
    let decimals = (14.0 - magnitude.log10().floor()) as usize;
    let mut text = format!("{value:.decimals$}");
    if decimals > 0 {
        text.truncate(text.trim_end_matches('0').trim_end_matches('.').len());
    }
    text
}

/// The number that Excel has for a date that a Strict file gives as `2024-03-01T12:00:00`.
pub fn serial_of(date: &str, counts_from_1904: bool) -> Option<f64> {
    let date = date.trim_end_matches('Z');
    let (day, time) = date.split_once('T').unwrap_or(if date.contains(':') { ("", date) } else { (date, "0") });
    let mut seconds = 0.0;
    for (count, unit) in time.split(':').zip([3600.0, 60.0, 1.0]) {
        seconds += count.parse::<f64>().ok()? * unit;
    }
    let system = if counts_from_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
    let days = match day.splitn(3, '-').map(str::parse).collect::<Vec<Result<u32, _>>>()[..] {
        _ if matches!(day, "" | "1899-12-30" | "1899-12-31") => 0.0,
        [Ok(year @ 1900..=9999), Ok(month @ 1..=12), Ok(day @ 1..=31)] => {
            ssfmt::date_serial::date_to_serial(year as i32, month, day, system)
        }
        _ => return None,
    };
    Some(days + seconds / SECONDS_IN_DAY)
}
