//! Serving the web console, which the build script has compiled into the binary.

use axum::{
    http::{HeaderMap, HeaderName, Method, Uri, header},
    response::{IntoResponse, Response},
};

use crate::{Problem, problem::Result};

/// URL paths and contents. A compressed twin of a file has `.gz` after its path.
type Files = &'static [(&'static str, &'static [u8])];

const BUILT: Files = include!(concat!(env!("OUT_DIR"), "/console_files.rs"));
const STAND_IN: Files = &[(INDEX, include_bytes!("no_console.html"))];
const INDEX: &str = "/index.html";

/// The component library writes its styles at run time. Scripts get no such leeway.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

/// Answers whatever no route does.
pub(crate) async fn fallback(method: Method, uri: Uri, headers: HeaderMap) -> Result<Response> {
    let files = if BUILT.is_empty() { STAND_IN } else { BUILT };
    let response = method.is_safe().then(|| serve(files, uri.path(), &headers)).flatten();
    response.ok_or_else(|| Problem::not_found("there is no such path; see /docs"))
}

fn serve(files: Files, path: &str, headers: &HeaderMap) -> Option<Response> {
    let find = |path: &str| files.iter().find(|file| file.0 == path).map(|file| file.1);
    let is_asset = path.starts_with("/assets/");
    // The console routes in the browser, so a link to any of its pages gets the same document.
    let is_page =
        !is_asset && !path.starts_with("/api/") && accepts(headers, header::ACCEPT, "text/html");
    let path = if path == "/" || (is_page && find(path).is_none()) { INDEX } else { path };

    let gzip = find(&format!("{path}.gz"));
    let gzip = gzip.filter(|_| accepts(headers, header::ACCEPT_ENCODING, "gzip"));
    // An asset's name holds a hash of its contents.
    let caching = if is_asset { "public, max-age=31536000, immutable" } else { "no-cache" };
    let headers = [
        (header::CONTENT_TYPE, media_type(path)?),
        (header::CACHE_CONTROL, caching),
        (header::VARY, "accept, accept-encoding"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    let encoding = gzip.map(|_| [(header::CONTENT_ENCODING, "gzip")]);
    Some((headers, encoding, gzip.or(find(path))?).into_response())
}

fn accepts(headers: &HeaderMap, name: HeaderName, wanted: &str) -> bool {
    let choices = headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    choices.split(',').any(|choice| {
        let (value, weight) = choice.split_once(';').unwrap_or((choice, ""));
        value.trim() == wanted && weight.trim().trim_start_matches("q=").parse() != Ok(0.0)
    })
}

fn media_type(path: &str) -> Option<&'static str> {
    match path.rsplit_once('.')?.1 {
        "html" => Some("text/html; charset=utf-8"),
        "js" => Some("text/javascript; charset=utf-8"),
        "css" => Some("text/css; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: Files = &[(INDEX, b""), ("/assets/app.js", b""), ("/assets/app.js.gz", b"")];

    fn answer(path: &str, name: HeaderName, value: &str) -> Option<HeaderMap> {
        let headers = HeaderMap::from_iter([(name, value.parse().unwrap())]);
        serve(FILES, path, &headers).map(|response| response.headers().clone())
    }

    #[test]
    fn a_browser_gets_the_console_at_any_page_and_never_a_stale_copy() {
        let page = answer("/cards/89860123456789012345", header::ACCEPT, "text/html,*/*").unwrap();
        assert_eq!(page[header::CONTENT_TYPE], "text/html; charset=utf-8");
        assert_eq!(page[header::CACHE_CONTROL], "no-cache");
        assert_eq!(page[header::CONTENT_SECURITY_POLICY], POLICY);
    }

    #[test]
    fn a_wrong_api_path_or_a_missing_asset_is_not_answered_with_a_page() {
        assert_eq!(answer("/cards", header::ACCEPT, "*/*"), None);
        assert_eq!(answer("/api/v1/nothing", header::ACCEPT, "text/html"), None);
        assert_eq!(answer("/assets/old.js", header::ACCEPT, "text/html"), None);
    }

    #[test]
    fn an_asset_is_compressed_only_for_a_client_that_takes_it() {
        for (offer, compressed) in [("br, gzip", true), ("gzip;q=0", false), ("identity", false)] {
            let asset = answer("/assets/app.js", header::ACCEPT_ENCODING, offer).unwrap();
            assert_eq!(asset.contains_key(header::CONTENT_ENCODING), compressed, "{offer}");
            assert_eq!(asset[header::CACHE_CONTROL], "public, max-age=31536000, immutable");
        }
    }
}
