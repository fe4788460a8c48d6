//! A network link that a test can cut or slow down.

use std::{io, net::Ipv4Addr, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::watch,
    time::{Instant, sleep_until},
};

/// Forwards TCP connections to a loopback port, until it is dropped.
pub struct Proxy {
    port: u16,
    link: watch::Sender<Link>,
}

#[derive(Clone, Copy, Default)]
struct Link {
    target: u16,
    is_cut: bool,
    /// Lets a connection notice a cut that was restored before it looked.
    cuts: u64,
    delay: Duration,
}

impl Proxy {
    pub async fn to(target: u16) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.expect("cannot listen");
        let port = listener.local_addr().expect("a listener has an address").port();
        let link = watch::Sender::new(Link { target, ..Link::default() });
        tokio::spawn(accept(listener, link.subscribe()));
        Self { port, link }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Closes every connection, and closes new ones at once. No further byte gets through.
    pub fn cut(&self) {
        self.link.send_modify(|link| *link = Link { is_cut: true, cuts: link.cuts + 1, ..*link });
    }

    pub fn restore(&self) {
        self.link.send_modify(|link| link.is_cut = false);
    }

    /// Closes every connection, and sends new ones to another port.
    pub fn redirect(&self, target: u16) {
        self.link.send_modify(|link| *link = Link { target, cuts: link.cuts + 1, ..*link });
    }

    /// Holds data back for this long in each direction, including what is already waiting.
    pub fn set_delay(&self, delay: Duration) {
        self.link.send_modify(|link| link.delay = delay);
    }
}

async fn accept(listener: TcpListener, mut link: watch::Receiver<Link>) {
    loop {
        tokio::select! {
            Ok((client, _)) = listener.accept() => {
                tokio::spawn(serve(client, link.clone()));
            }
            changed = link.changed() => if changed.is_err() { return },
        }
    }
}

async fn serve(mut client: TcpStream, link: watch::Receiver<Link>) -> io::Result<()> {
    let Link { target, cuts, .. } = *link.borrow();
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, target)).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (from_client, to_client) = client.split();
    let (from_server, to_server) = server.split();
    let mut watcher = link.clone();
    tokio::select! {
        biased;
        _ = watcher.wait_for(|link| link.is_cut || link.cuts != cuts) => Ok(()),
        ended = forward(from_client, to_server, link.clone()) => ended,
        ended = forward(from_server, to_client, link) => ended,
    }
}

async fn forward(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    mut link: watch::Receiver<Link>,
) -> io::Result<()> {
    let mut buffer = vec![0; 64 * 1024];
    loop {
        let length = from.read(&mut buffer).await?;
        if length == 0 {
            return Ok(());
        }
        let arrived = Instant::now();
        loop {
            let release = arrived + link.borrow_and_update().delay;
            if release <= Instant::now() {
                break;
            }
            tokio::select! {
                () = sleep_until(release) => {}
                Ok(()) = link.changed() => {}
            }
        }
        to.write_all(&buffer[..length]).await?;
    }
}
