use simpoll_testbed::{Database, Proxy, Redis};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

#[tokio::test]
async fn redis_restarts_on_its_port() {
    let mut redis = Redis::start().await;
    assert!(answers_ping(redis.port()).await);
    redis.stop().await;
    assert!(!answers_ping(redis.port()).await);
    redis.restart().await;
    assert!(answers_ping(redis.port()).await);
}

#[tokio::test]
async fn a_cut_proxy_passes_nothing_until_it_is_restored() {
    let redis = Redis::start().await;
    let proxy = Proxy::to(redis.port()).await;
    assert!(answers_ping(proxy.port()).await);
    proxy.cut();
    assert!(!answers_ping(proxy.port()).await);
    proxy.restore();
    assert!(answers_ping(proxy.port()).await);
}

#[tokio::test]
async fn databases_share_no_tables() {
    for database in [Database::create().await, Database::create().await] {
        let (client, connection) =
            tokio_postgres::connect(&database.url(), tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        assert!(client.batch_execute("CREATE TABLE cards ()").await.is_ok());
    }
}

async fn answers_ping(port: u16) -> bool {
    let Ok(mut stream) = TcpStream::connect(("127.0.0.1", port)).await else { return false };
    let mut answer = [0; 5];
    stream.write_all(b"PING\r\n").await.is_ok()
        && stream.read_exact(&mut answer).await.is_ok()
        && &answer == b"+PONG"
}
