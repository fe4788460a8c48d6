//! Where Redis is: at a fixed address, or wherever its Sentinels say.

use redis::{
    Client, ConnectionInfo, IntoConnectionInfo, ProtocolVersion, RedisResult, TlsMode,
    io::tcp::TcpSettings,
    sentinel::{Sentinel, SentinelNodeConnectionInfo},
};

use crate::{Error, Result};

pub enum Address {
    Fixed(ConnectionInfo),
    Sentinel { sentinels: Vec<ConnectionInfo>, name: String, master: SentinelNodeConnectionInfo },
}

impl Address {
    /// The error does not quote the URL, which may hold a password.
    pub fn parse(url: &str) -> Result<Self> {
        let address = match url.split_once("://") {
            Some(("redis+sentinel", rest)) => Self::parse_sentinel("redis", rest),
            Some(("rediss+sentinel", rest)) => Self::parse_sentinel("rediss", rest),
            _ => url.into_connection_info().ok().map(Self::Fixed),
        };
        address.ok_or_else(|| {
            Error::new(
                "the URL must look like redis://[:password@]host:port[/db] (rediss:// for TLS) or \
                 redis+sentinel://[:password@]host:port,host:port/master-name[/db]",
            )
        })
    }

    /// A client of the present master.
    pub async fn resolve(&self) -> RedisResult<Client> {
        let server = match self {
            Self::Fixed(server) => server.clone(),
            Self::Sentinel { sentinels, name, master } => {
                let mut sentinel = Sentinel::build(sentinels.clone())?;
                sentinel.async_master_for(name, Some(master)).await?.get_connection_info().clone()
            }
        };
        // RESP3 carries wake-ups on the same connection as commands.
        let settings = server.redis_settings().clone().set_protocol(ProtocolVersion::RESP3);
        let tcp = TcpSettings::default().set_nodelay(true);
        Client::open(server.set_redis_settings(settings).set_tcp_settings(tcp))
    }

    /// Takes `[user:password@]host[:port],.../name[/db][?sentinel_password=...]`.
    fn parse_sentinel(scheme: &str, text: &str) -> Option<Self> {
        let (text, sentinel_login) = match text.split_once('?') {
            Some((text, query)) => {
                (text, format!(":{}", query.strip_prefix("sentinel_password=")?))
            }
            None => (text, String::new()),
        };
        let (authority, path) = text.split_once('/')?;
        let (login, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (name, database) = path.split_once('/').unwrap_or((path, ""));

        let server = |login: &str, host: &str, database: &str| {
            let has_port = host.rsplit(']').next().is_some_and(|end| end.contains(':'));
            let port = if has_port { "" } else { ":26379" };
            format!("{scheme}://{login}@{host}{port}/{database}").into_connection_info().ok()
        };
        let sentinels = hosts.split(',').map(|host| server(&sentinel_login, host, ""));
        let sentinels = sentinels.collect::<Option<_>>()?;
        let settings = server(login, hosts.split(',').next()?, database)?.redis_settings().clone();
        let mut master = SentinelNodeConnectionInfo::default().set_redis_connection_info(settings);
        if scheme == "rediss" {
            master = master.set_tls_mode(TlsMode::Secure);
        }
        (!name.is_empty()).then(|| Self::Sentinel { sentinels, name: name.into(), master })
    }
}
