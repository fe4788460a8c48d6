//! Pooled HTTP connections. They follow no redirect and repeat no request that has left.

use std::{error::Error, iter, time::Duration};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{
        self,
        connect::{Connect, HttpConnector},
    },
    rt::{TokioExecutor, TokioTimer},
};
use rustls::ClientConfig;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::sync::OnceCell;

use crate::{CardFailure, Failure};

const MAX_ANSWER_MIB: usize = 2;
/// Shorter than most servers' own limit, so that they seldom close a connection as we reuse it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

/// Made at the first call, because reading the system's root certificates takes a while.
pub(super) struct Client {
    tls: bool,
    pool: OnceCell<Pool>,
}

pub(super) enum Pool {
    Plain(legacy::Client<HttpConnector, Full<Bytes>>),
    Tls(legacy::Client<HttpsConnector<HttpConnector>, Full<Bytes>>),
}

impl Client {
    pub fn new(tls: bool) -> Self {
        Self { tls, pool: OnceCell::new() }
    }

    pub async fn ready(&self) -> Result<&Pool, Failure> {
        self.pool.get_or_try_init(|| Box::pin(Pool::new(self.tls))).await
    }
}

impl Pool {
    async fn new(tls: bool) -> Result<Self, Failure> {
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        if !tls {
            return Ok(Self::Plain(pooled(tcp)));
        }
        tcp.enforce_http(false);
        let config = tokio::task::spawn_blocking(ClientConfig::with_platform_verifier)
            .await
            .map_err(|error| unavailable(&error))?
            .map_err(|error| unavailable(&error))?;
        let https = HttpsConnectorBuilder::new().with_tls_config(config).https_only();
        Ok(Self::Tls(pooled(https.enable_http1().wrap_connector(tcp))))
    }

    pub async fn exchange(
        &self,
        request: Request<Full<Bytes>>,
    ) -> Result<Response<Bytes>, Failure> {
        let response = match self {
            Self::Plain(client) => client.request(request),
            Self::Tls(client) => client.request(request),
        };
        let (head, body) = response.await.map_err(|error| unavailable(&error))?.into_parts();
        let body = match Limited::new(body, MAX_ANSWER_MIB << 20).collect().await {
            Ok(body) => body.to_bytes(),
            // The status of a refusal says enough without its body.
            Err(_) if !head.status.is_success() => Bytes::new(),
            Err(error) if error.is::<LengthLimitError>() => {
                let why = format!("it is larger than {MAX_ANSWER_MIB} MiB");
                return Err(CardFailure::Unreadable(why).into());
            }
            Err(error) => return Err(unavailable(&*error)),
        };
        Ok(Response::from_parts(head, body))
    }
}

fn pooled<C: Connect + Clone>(connector: C) -> legacy::Client<C, Full<Bytes>> {
    legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(IDLE_TIMEOUT)
        .build(connector)
}

/// These errors name causes only, never the address or the data.
fn unavailable(error: &(dyn Error + 'static)) -> Failure {
    let causes = iter::successors(Some(error), |&error| error.source());
    Failure::Unavailable(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}
