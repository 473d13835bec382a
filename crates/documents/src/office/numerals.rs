//! The ways in which lists count.

/// `system` is one of Word's names. One that is not known counts in digits.
pub fn numeral(system: &str, number: u32) -> String {
    let latin = "abcdefghijklmnopqrstuvwxyz";
    let russian = "абвгдежзиклмнопрстуфхцчшщыэюя";
    match (system, number) {
        ("none", _) => String::new(),
        ("decimalZero", _) => format!("{number:02}"),
        ("ordinal", _) => format!("{number}{}", ordinal_suffix(number)),
        ("lowerLetter", 1..1000) => letters(latin, number),
        ("upperLetter", 1..1000) => letters(latin, number).to_uppercase(),
        ("russianLower", 1..1000) => letters(russian, number),
        ("russianUpper", 1..1000) => letters(russian, number).to_uppercase(),
        ("lowerRoman", 1..4000) => roman(number).to_lowercase(),
        ("upperRoman", 1..4000) => roman(number),
        ("decimalEnclosedCircle" | "decimalEnclosedCircleChinese", 1..=20) => {
            ('①'..).skip(number as usize - 1).take(1).collect()
        }
        (_, 1..100)
            if ["chineseCounting", "japaneseCounting", "taiwaneseCounting"].iter().any(|it| system.starts_with(it)) =>
        {
            chinese(number as usize)
        }
        _ => number.to_string(),
    }
}

/// After z come aa and bb.
fn letters(alphabet: &str, number: u32) -> String {
    let (alphabet, index): (Vec<char>, _) = (alphabet.chars().collect(), number as usize - 1);
    alphabet[index % alphabet.len()].to_string().repeat(index / alphabet.len() + 1)
}

fn roman(mut number: u32) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut text = String::new();
    for (value, sign) in values.into_iter().zip("M CM D CD C XC L XL X IX V IV I".split(' ')) {
        text.push_str(&sign.repeat((number / value) as usize));
        number %= value;
    }
    text
}

fn ordinal_suffix(number: u32) -> &'static str {
    match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    }
}

fn chinese(number: usize) -> String {
    let digits = ["", "一", "二", "三", "四", "五", "六", "七", "八", "九"];
    match number / 10 {
        0 => digits[number].into(),
        1 => format!("十{}", digits[number % 10]),
        tens => format!("{}十{}", digits[tens], digits[number % 10]),
    }
}
