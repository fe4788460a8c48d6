//! The HTTP server. It has a thread of its own, so that it answers while a test blocks or pauses
//! its runtime, and so that no call pays for a hand-over between threads.

use std::{io, net::SocketAddr, sync::Arc, thread, time::Duration};

use bytes::Bytes;
use http::Response;
use http_body_util::{BodyExt, Full, Limited};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    sync::oneshot,
};

use crate::{control, exchange, protocol::Request, reply::Reply, shared::Shared};

const MAX_BODY_BYTES: usize = 1 << 20;
/// Workers open hundreds of connections at once, and a dropped SYN would cost one a second.
const BACKLOG: u32 = 4096;

/// Dropping it closes the port and every connection.
pub(crate) struct Server {
    pub address: SocketAddr,
    running: Option<(oneshot::Sender<()>, thread::JoinHandle<()>)>,
}

impl Server {
    pub async fn start(address: SocketAddr, shared: Arc<Shared>) -> io::Result<Self> {
        let (stop, stopped) = oneshot::channel();
        let (report, bound) = oneshot::channel();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let thread = thread::Builder::new().name("simulator".into()).spawn(move || {
            runtime.block_on(async {
                let address = listen(address).and_then(|listener| {
                    let address = listener.local_addr();
                    tokio::spawn(accept(listener, shared));
                    address
                });
                report.send(address).ok();
                stopped.await.ok();
            });
        })?;
        let address = bound.await.map_err(io::Error::other)??;
        Ok(Self { address, running: Some((stop, thread)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(converse(stream, shared.clone()))),
            // Most likely the process is out of file descriptors, until some connection ends.
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}

async fn converse(stream: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let service = service_fn(|request| respond(&shared, request));
    let connection =
        http1::Builder::new().writev(false).serve_connection(TokioIo::new(stream), service);
    connection.await.map_err(io::Error::other)
}

async fn respond(
    shared: &Shared,
    request: http::Request<Incoming>,
) -> io::Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let Ok(body) = Limited::new(body, MAX_BODY_BYTES).collect().await else {
        return Ok(Reply::text(413, "The body is incomplete or larger than 1 MiB").into());
    };
    let request = Request { head, body: body.to_bytes() };
    let reply = match request.path().strip_prefix("/sim/") {
        Some(path) => Some(control::serve(shared, path, &request)),
        None => exchange::serve(shared, &request).await,
    };
    reply.map(Response::from).ok_or(io::ErrorKind::ConnectionAborted.into())
}
