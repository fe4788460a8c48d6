//! Behaviour that both implementations share.

/// Makes a test per implementation of each function. It is given a healed coordinator.
macro_rules! on_both {
    ($($behaviour:ident),* $(,)?) => {
        mod memory {
            $(#[tokio::test]
            async fn $behaviour() {
                super::$behaviour(crate::rig::Rig::memory().healed().await).await;
            })*
        }

        mod redis {
            $(#[tokio::test]
            async fn $behaviour() {
                let (rig, _server) = crate::rig::Rig::with_server().await;
                super::$behaviour(rig).await;
            })*
        }

        mod sentinel {
            $(#[tokio::test]
            async fn $behaviour() {
                let (rig, _servers) = crate::rig::Rig::with_sentinel().await;
                super::$behaviour(rig).await;
            })*
        }
    };
}

mod accounts;
mod queues;
mod slots;
