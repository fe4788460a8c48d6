//! HTTP connections to one server. They follow no redirect and repeat no request.
//!
//! The caller drives its connection itself. A general pool gives each connection a task of its own,
//! and the hops between the two cost more than the rest of a check.

use std::{
    collections::VecDeque,
    error::Error,
    future::poll_fn,
    iter,
    pin::{Pin, pin},
    task::{Context, Waker},
    time::{Duration, Instant},
};

use bytes::Bytes;
use http::{Request, Response, Uri};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::{body::Incoming, client::conn::http1};
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::{client::legacy::connect::HttpConnector, rt::TokioIo};
use parking_lot::Mutex;
use rustls::ClientConfig;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::{net::TcpStream, sync::OnceCell, task::coop::unconstrained};
use tower_service::Service;

use crate::{CardFailure, Failure};

const MAX_ANSWER_MIB: usize = 2;
/// Shorter than most servers' own limit, so that they seldom close a connection as we reuse it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

pub(super) struct Client {
    server: Uri,
    /// Made at the first call, because reading the system's root certificates takes a while.
    tls: OnceCell<Option<HttpsConnector<HttpConnector>>>,
    /// Each with the time of its last use, the oldest first.
    idle: Mutex<VecDeque<(Instant, Connection)>>,
}

type Driver = http1::Connection<MaybeHttpsStream<TokioIo<TcpStream>>, Full<Bytes>>;

struct Connection {
    sender: http1::SendRequest<Full<Bytes>>,
    /// Dropped when it ends, which fails any request that still waits.
    driver: Option<Box<Driver>>,
}

impl Client {
    pub fn new(server: Uri) -> Self {
        Self { server, tls: OnceCell::new(), idle: Mutex::default() }
    }

    /// Does the slow part of the first call ahead of it.
    pub async fn prepare(&self) -> Result<Option<&HttpsConnector<HttpConnector>>, Failure> {
        let secure = self.server.scheme_str() == Some("https");
        let tls = self.tls.get_or_try_init(|| Box::pin(tls_connector(secure))).await;
        tls.map(Option::as_ref)
    }

    /// The request's target is a path, and it has a `Host` header.
    pub async fn exchange(
        &self,
        request: Request<Full<Bytes>>,
    ) -> Result<Response<Bytes>, Failure> {
        let mut connection = match self.reuse() {
            Some(connection) => connection,
            None => Box::pin(self.connect()).await.map_err(|error| unavailable(&*error))?,
        };
        let head = connection.sender.send_request(request);
        let answer = async { read_body(head.await.map_err(|error| unavailable(&error))?).await };
        // Only driving the connection moves the answer on, so it needs no wake-up of its own.
        let mut answer = pin!(unconstrained(answer));
        let answer = poll_fn(|context| {
            connection.drive(context);
            answer.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        })
        .await?;
        self.idle.lock().push_back((Instant::now(), connection));
        Ok(answer)
    }

    fn reuse(&self) -> Option<Connection> {
        let now = Instant::now();
        loop {
            let mut idle = self.idle.lock();
            while idle.pop_front_if(|(used, _)| now - *used > IDLE_TIMEOUT).is_some() {}
            let (_, mut connection) = idle.pop_back()?;
            drop(idle);
            // The server may have closed it meanwhile.
            connection.drive(&mut Context::from_waker(Waker::noop()));
            if connection.sender.is_ready() {
                return Some(connection);
            }
        }
    }

    async fn connect(&self) -> Result<Connection, Box<dyn Error + Send + Sync>> {
        let stream = match self.prepare().await? {
            Some(tls) => tls.clone().call(self.server.clone()).await?,
            None => MaybeHttpsStream::Http(tcp_connector().call(self.server.clone()).await?),
        };
        let (sender, driver) = http1::Builder::new().writev(false).handshake(stream).await?;
        Ok(Connection { sender, driver: Some(Box::new(driver)) })
    }
}

impl Connection {
    fn drive(&mut self, context: &mut Context<'_>) {
        self.driver.take_if(|driver| Pin::new(driver).poll(context).is_ready());
    }
}

fn tcp_connector() -> HttpConnector {
    let mut tcp = HttpConnector::new();
    tcp.set_nodelay(true);
    tcp.enforce_http(false);
    tcp
}

async fn tls_connector(secure: bool) -> Result<Option<HttpsConnector<HttpConnector>>, Failure> {
    if !secure {
        return Ok(None);
    }
    let config = tokio::task::spawn_blocking(ClientConfig::with_platform_verifier)
        .await
        .map_err(|error| unavailable(&error))?
        .map_err(|error| unavailable(&error))?;
    Ok(Some(HttpsConnector::from((tcp_connector(), config))))
}

async fn read_body(response: Response<Incoming>) -> Result<Response<Bytes>, Failure> {
    let (head, body) = response.into_parts();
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

/// These errors name causes only, never the address or the data.
fn unavailable(error: &(dyn Error + 'static)) -> Failure {
    let causes = iter::successors(Some(error), |&error| error.source());
    Failure::Unavailable(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}
