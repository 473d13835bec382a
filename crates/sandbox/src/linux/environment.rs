//! The variables that commands get, and those that they do not.

use std::{collections::HashMap, net::SocketAddr, path::Path};

use super::folders::ProjectCache;

/// A word of a name ends in one of these.
const SECRET_ENDINGS: &str = "TOKEN SECRET SECRETS KEY KEYS PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS";
const SECRET_WORDS: &str = "AUTH AUTHORIZATION BEARER COOKIE CREDS DSN JWT PASS PAT PWD WEBHOOK";
/// They look the part, and programs fail without them.
const HARMLESS_NAMES: [&str; 2] = ["PWD", "GIT_CONFIG_KEY_"];
/// Frameworks put these into what they send to every browser.
const PUBLIC_STARTS: [&str; 3] = ["NEXT_PUBLIC_", "NUXT_PUBLIC_", "EXPO_PUBLIC_"];
const PUBLIC_ENDINGS: [&str; 2] = ["PUBLIC_KEY", "PUBLISHABLE_KEY"];
const SWITCHES: &str = "true false yes no on off 0 1";
const TOKEN_STARTS: &str =
    "sk- sk_live_ rk_live_ ghp_ gho_ ghs_ ghu_ github_pat_ glpat- xoxb- xoxp- AKIA ASIA AIza hf_ npm_ pypi-";
const MIN_TOKEN_BYTES: usize = 20;

/// `None` removes one.
pub fn variables(temporary: &Path, cache: &ProjectCache, proxy: SocketAddr) -> HashMap<String, Option<String>> {
    let mut variables = HashMap::new();
    let mut set = |names: &str, value: Option<&str>| {
        variables.extend(names.split(' ').map(|name| (name.to_owned(), value.map(str::to_owned))));
    };
    set("TMPDIR", temporary.to_str());
    set("HTTP_PROXY HTTPS_PROXY http_proxy https_proxy", Some(&format!("http://{proxy}")));
    set("NO_PROXY no_proxy", Some("localhost,127.0.0.1,::1"));
    set("NODE_USE_ENV_PROXY", Some("1"));
    set("ALL_PROXY all_proxy TMP TEMP NPM_CONFIG_CACHE", None);
    set("CARGO_HOME", cache.cargo.to_str());
    for (name, folder) in [
        ("npm_config_cache", "npm"),
        ("YARN_CACHE_FOLDER", "yarn"),
        ("BUN_INSTALL_CACHE_DIR", "bun"),
        ("PIP_CACHE_DIR", "pip"),
        ("UV_CACHE_DIR", "uv"),
        ("GOCACHE", "go-build"),
        ("GOPATH", "go"),
        ("GOMODCACHE", "go/pkg/mod"),
    ] {
        set(name, cache.tools.join(folder).to_str());
    }
    if let Some(copy) = &cache.npm_settings {
        set("npm_config_userconfig", copy.to_str());
        set("NPM_CONFIG_USERCONFIG", None);
    }
    // tar takes root for someone who may give files away, and would fail on most archives.
    if rustix::process::geteuid().is_root() {
        set("TAR_OPTIONS", Some("--no-same-owner"));
    }
    variables
}

pub fn looks_secret(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_telling = |word: &str| {
        let word = word.trim_end_matches(|last: char| last.is_ascii_digit());
        SECRET_ENDINGS.split(' ').any(|ending| word.ends_with(ending))
            || SECRET_WORDS.split(' ').any(|known| known == word)
    };
    let is_harmless = HARMLESS_NAMES.contains(&name.trim_end_matches(|last: char| last.is_ascii_digit()))
        || PUBLIC_STARTS.iter().any(|start| name.starts_with(start))
        || PUBLIC_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || SWITCHES.split(' ').any(|switch| switch.eq_ignore_ascii_case(value));
    // An exported function's name and text say nothing of the kind.
    !name.starts_with("BASH_FUNC_") && ((!is_harmless && name.split('_').any(is_telling)) || holds_secret(value))
}

fn holds_secret(value: &str) -> bool {
    let is_token = value.len() >= MIN_TOKEN_BYTES
        && TOKEN_STARTS.split(' ').any(|start| value.starts_with(start))
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    is_token || value.contains("PRIVATE KEY-----") || has_password_in_url(value)
}

fn has_password_in_url(text: &str) -> bool {
    text.split("://").skip(1).any(|rest| {
        let authority = rest.split(['/', ' ']).next().unwrap_or_default();
        authority.rsplit_once('@').is_some_and(|(user, _)| user.contains(':') || user.len() >= MIN_TOKEN_BYTES)
    })
}

/// An `.npmrc` less its lines with credentials, comments included. `None` if it has none.
pub fn without_credentials(npmrc: &str) -> Option<String> {
    let has_credentials = |line: &str| {
        let name = line.split('=').next().unwrap_or_default().trim().to_ascii_lowercase();
        ["_auth", "_authtoken", "_password", "key"].iter().any(|ending| name.ends_with(ending))
            || holds_secret(line.trim_end())
    };
    // npm ends a line at a lone CR too.
    let rest: String = npmrc.split_inclusive(['\r', '\n']).filter(|line| !has_credentials(line)).collect();
    (rest.len() < npmrc.len()).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_secrets_from_settings() {
        for name in ["GITHUB_TOKEN", "api_key", "PGPASSWORD", "MYSQL_PWD", "AWS_ACCESS_KEY_ID", "SSH_AUTH_SOCK", "KEY2"]
        {
            assert!(looks_secret(name, "x"), "{name}");
        }
        for name in ["PATH", "PWD", "OLDPWD", "GIT_AUTHOR_NAME", "GIT_CONFIG_KEY_0", "TOKENIZERS_PARALLELISM", "KEYMAP"]
        {
            assert!(!looks_secret(name, "x"), "{name}");
        }
        assert!(!looks_secret("AUTH_ENABLED", "True") && !looks_secret("NEXT_PUBLIC_API_KEY", "x"));
        assert!(looks_secret("NEXT_PUBLIC_API_KEY", "ghp_madeup0madeup0madeup0"));
        assert!(looks_secret("DATABASE_URL", "postgres://me:made-up@localhost/db"));
        assert!(looks_secret("MINE", "ghp_madeup0madeup0madeup0"));
        assert!(!looks_secret("DATABASE_URL", "postgres://me@localhost:5432/a@b"));
    }

    #[test]
    fn tells_the_lines_of_npmrc() {
        assert!(without_credentials("//localhost/:_authToken = made-up\r").is_some());
        assert!(without_credentials("registry=http://me:made-up@localhost/").is_some());
        assert!(without_credentials("@scope:registry=http://localhost:4873/").is_none());
    }
}
