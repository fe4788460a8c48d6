//! Accepting connections, and ending them in good order.

use std::time::Duration;

use axum::{Router, extract::Request, middleware::Next, response::Response, serve::Listener};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use simpoll_engine::Error;
use tokio::{net::TcpListener, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::problem::Result;

/// A connection that sends no whole request head for this long is closed.
const HEAD_PATIENCE: Duration = Duration::from_secs(30);
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

pub async fn serve(mut listener: TcpListener, router: Router, shutdown: CancellationToken) {
    let connections = GracefulShutdown::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_PATIENCE);
    while let Some((stream, _)) =
        shutdown.run_until_cancelled(Listener::accept(&mut listener)).await
    {
        // Without it the connection is only slower.
        let _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(router.clone());
        tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(stream), service)));
    }
    drop(listener);
    let _ = timeout(SHUTDOWN_GRACE, connections.shutdown()).await;
}

/// A client that hangs up must not cut an operation off between its commit and what follows.
pub(crate) async fn run_to_the_end(request: Request, next: Next) -> Result<Response> {
    Ok(tokio::spawn(next.run(request)).await.map_err(Error::from)?)
}
