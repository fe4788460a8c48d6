//! One POST to a URL that a user gave, and that no error may repeat.

use std::{
    error::Error,
    io, iter,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use chrono::{DateTime, Utc};
use reqwest::{
    Response, StatusCode,
    dns::{Name, Resolve, Resolving},
    header::{CONTENT_TYPE, RETRY_AFTER},
    redirect,
};
use url::{Host, Url};

use crate::{Failure, InvalidChannel, Remedy, Secret};

const URL_BYTES: usize = 2000;
const LONGEST_WAIT: Duration = Duration::from_hours(24);

const METADATA: InvalidChannel = InvalidChannel(
    "the URL leads to a link-local or cloud metadata address, where no receiver belongs",
);

#[derive(Clone, Debug)]
pub struct Client(reqwest::Client);

impl Client {
    pub fn new() -> Result<Self, reqwest::Error> {
        // It fails only if a provider is installed already.
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = reqwest::Client::builder()
            .user_agent(concat!("simpoll/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .no_proxy()
            .dns_resolver(NoMetadata);
        builder.build().map(Self)
    }

    pub async fn post_json(
        &self,
        url: Url,
        headers: &[(&str, &str)],
        body: String,
    ) -> Result<Response, Failure> {
        let request = self.0.post(url).header(CONTENT_TYPE, "application/json").body(body);
        let request =
            headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        request.send().await.map_err(no_answer)
    }
}

pub fn parse_url(url: &Secret) -> Result<Url, InvalidChannel> {
    let url = Url::parse(url.expose())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && url.as_str().len() <= URL_BYTES)
        .ok_or(InvalidChannel(
            "the URL must start with https:// or http://, and be under 2000 bytes",
        ))?;
    match url.host() {
        Some(Host::Ipv4(address)) if is_metadata(address.into()) => Err(METADATA),
        Some(Host::Ipv6(address)) if is_metadata(address.into()) => Err(METADATA),
        _ => Ok(url),
    }
}

/// The failure that a status other than 2xx stands for, if the service says no more.
pub fn refusal(response: &Response, now: DateTime<Utc>) -> Failure {
    let status = response.status();
    let is_overloaded = matches!(status.as_u16(), 429 | 502..=504);
    let remedy = match retry_after(response, now) {
        _ if status == StatusCode::GONE => Remedy::DisableChannel,
        Some(after) => Remedy::Retry { after: after.min(LONGEST_WAIT) },
        None if is_overloaded => Remedy::Retry { after: Duration::from_secs(5) },
        None => Remedy::RETRY,
    };
    let hint = if status.is_redirection() { ", and redirects are not followed" } else { "" };
    Failure::new(remedy, format!("the receiver answered {status}{hint}"))
}

/// Only the innermost cause is told, since the outer ones hold the URL.
pub fn no_answer(error: reqwest::Error) -> Failure {
    let error = error.without_url();
    let causes = iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
    Failure::retry(format!("the receiver could not be reached: {cause}"))
}

fn retry_after(response: &Response, now: DateTime<Utc>) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let until_date = || (DateTime::parse_from_rfc2822(value).ok()?.to_utc() - now).to_std().ok();
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

/// Cloud hosts hand out their credentials at such addresses. Private and loopback ones are
/// allowed, because a back office usually has one.
fn is_metadata(address: IpAddr) -> bool {
    const ALIBABA_CLOUD: Ipv4Addr = Ipv4Addr::new(100, 100, 100, 200);
    const AWS: Ipv6Addr = Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254);
    match address.to_canonical() {
        IpAddr::V4(address) => address.is_link_local() || address == ALIBABA_CLOUD,
        IpAddr::V6(address) => address.is_unicast_link_local() || address == AWS,
    }
}

struct NoMetadata;

impl Resolve for NoMetadata {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found: Vec<SocketAddr> =
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if found.iter().any(|address| is_metadata(address.ip())) {
                return Err(io::Error::other(METADATA.0).into());
            }
            Ok(Box::new(found.into_iter()) as _)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metadata_addresses_are_told_from_private_ones() {
        let judge = |address: &str| is_metadata(address.parse().unwrap());
        assert!(["169.254.1.2", "::ffff:169.254.1.2", "fe80::2"].into_iter().all(judge));
        assert!(["100.100.100.200", "fd00:ec2::254"].into_iter().all(judge));
        assert!(!["10.0.0.2", "127.0.0.1", "::1"].into_iter().any(judge));
    }
}
