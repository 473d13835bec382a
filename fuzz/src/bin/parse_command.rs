//! `parseCommand`: quotes hide any text, wrappers hide none, and a complete text leaves the next line alone.
#![no_main]

use natives_bash::Parsed;

fn parse(text: &str) -> Option<Parsed> {
    natives_bash::parse(text).inspect_err(|error| assert_eq!(error.code, "ERR_LIMIT")).ok()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(parsed) = parse(text) else { return };
    let quoted = format!("'{}'", text.replace('\'', r"'\''"));

    if let Some(wrapped) = parse(&format!("bash -c {quoted}")) {
        assert_eq!(wrapped.commands[0].argv[2].as_deref(), Some(text));
        // Such a text is an option to bash.
        if !text.starts_with(['-', '+']) {
            assert_eq!((&wrapped.commands[1..], wrapped.complete), (&parsed.commands[..], parsed.complete));
        }
    }
    if !parsed.complete {
        return;
    }
    assert!(parsed.commands.iter().all(|command| command.argv.first() != Some(&None)));

    // A here-document may run to the end of the text.
    let mut redirects = parsed.commands.iter().flat_map(|command| &command.redirects);
    if !redirects.any(|redirect| matches!(redirect.op, "<<" | "<<-"))
        && let Some(mut longer) = parse(&format!("{text}\nlast"))
    {
        assert_eq!(longer.commands.pop().unwrap().argv, [Some("last".into())]);
        assert_eq!(longer, parsed);
    }
});
