//! Records what a call sent and received, so that a user can check it against their contract.

use std::cell::RefCell;

use serde::Serialize;

use super::{Answer, Request};
use crate::Failure;

/// One HTTP exchange, with secrets and identity numbers hidden.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Exchange {
    pub method: String,
    pub url: String,
    pub request_body: String,
    /// `None` if no answer came.
    pub status: Option<u16>,
    pub answer_body: String,
}

/// Runs `calls`, and returns their outcome with every exchange that they made on this task.
pub async fn record<T>(calls: impl Future<Output = T>) -> (T, Vec<Exchange>) {
    EXCHANGES
        .scope(RefCell::default(), async { (calls.await, EXCHANGES.with(RefCell::take)) })
        .await
}

tokio::task_local! {
    static EXCHANGES: RefCell<Vec<Exchange>>;
}

pub(super) struct Recording(Box<Exchange>);

/// `None` outside [`record`], at the cost of one look at a thread-local.
pub(super) fn begin(request: &Request<'_>) -> Option<Recording> {
    EXCHANGES.try_with(|_| ()).ok()?;
    Some(Recording(Box::new(Exchange {
        method: request.method.to_string(),
        url: request.mask.scrub(&request.url),
        request_body: request.mask.scrub(&String::from_utf8_lossy(&request.body)),
        status: None,
        answer_body: String::new(),
    })))
}

impl Recording {
    pub fn end(self, answer: &Result<Answer<'_>, Failure>) {
        let mut exchange = *self.0;
        if let Ok(answer) = answer {
            exchange.status = Some(answer.status.as_u16());
            exchange.answer_body = answer.mask.scrub(&answer.showable_body());
        }
        EXCHANGES.with(|exchanges| exchanges.borrow_mut().push(exchange));
    }
}
