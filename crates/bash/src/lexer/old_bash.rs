//! Bash 3.2, which macOS has, finds the end of `$(…)` by pairing quotes and parentheses. It does so in a here-document and in the
//! patterns of `case` too, and may then expand what later versions take as plain text.

/// Whether pairing ends at the last byte of `source`, which follows a `$(`. Comments must make no difference.
pub fn ends_alike(source: &[u8]) -> bool {
    [false, true].into_iter().all(|skips_comments| paired_length(source, skips_comments) == Some(source.len()))
}

fn paired_length(source: &[u8], skips_comments: bool) -> Option<usize> {
    let (mut closers, mut at) = (vec![b')'], 0);
    while let Some(&closer) = closers.last() {
        let byte = *source.get(at)?;
        let previous = at.checked_sub(1).map_or(b' ', |before| source[before]);
        at += 1;
        match (closer, byte) {
            _ if byte == closer => drop(closers.pop()),
            (b'\'' | b'\n', _) => {}
            (_, b'\\') => at += 1,
            (b')', b'\'' | b'"' | b'`') | (b'"', b'`') => closers.push(byte),
            (b')', b'(') => closers.push(b')'),
            (b'"', b'(') if previous == b'$' => closers.push(b')'),
            (b')', b'#') if skips_comments && previous.is_ascii_whitespace() => closers.push(b'\n'),
            _ => {}
        }
    }
    Some(at)
}

#[cfg(test)]
mod tests {
    use super::ends_alike;

    #[test]
    fn only_paired_text_ends_alike() {
        for source in ["a)", r#"a ')' ")" \) `)` "$(b ")")")"#, "cat <<E\n# Fix (a)\nE\n)", "case a in (a) b;; esac)"] {
            assert!(ends_alike(source.as_bytes()), "{source}");
        }
        for source in ["cat <<E\n1) a\nE\n)", "cat <<E\nit's\nE\n)", "case a in a) b;; esac)", "a # )\n)"] {
            assert!(!ends_alike(source.as_bytes()), "{source}");
        }
    }
}
