//! Tokens and roles.
//!
//! Every guarded route needs a token, and every method but GET at least an operator's, whatever
//! its handler asks for. A handler that takes [`Admin`] needs an administrator's.

use axum::{
    extract::{FromRequestParts, Request, State},
    http::{StatusCode, header, request::Parts},
    middleware::Next,
    response::Response,
};
use simpoll_core::{Caller, Role};
use simpoll_engine::Error;

use crate::{Problem, Shared, problem::Result};

/// Whoever holds the request's token.
pub(crate) struct By(pub Caller);

pub(crate) struct Admin(pub Caller);

pub(crate) async fn require_token(
    State(engine): State<Shared>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let secret = (request.headers().get(header::AUTHORIZATION))
        .and_then(|value| value.to_str().ok()?.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, secret)| secret.trim().to_owned())
        .ok_or_else(|| unauthorized("send a token as `Authorization: Bearer TOKEN`"))?;
    let caller = engine.authenticate(&secret).await?;
    let caller = caller.ok_or_else(|| unauthorized("the token is unknown or revoked"))?;
    if !request.method().is_safe() {
        require(&caller, Role::Operator)?;
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

impl<S: Sync> FromRequestParts<S> for By {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        parts.extensions.get().cloned().map(Self).ok_or_else(|| unauthorized("a token is needed"))
    }
}

impl<S: Sync> FromRequestParts<S> for Admin {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let By(caller) = By::from_request_parts(parts, state).await?;
        require(&caller, Role::Admin)?;
        Ok(Self(caller))
    }
}

fn require(caller: &Caller, role: Role) -> Result<()> {
    if caller.role < role {
        return Err(Error::Forbidden(format!("the role {} may not do this", caller.role)).into());
    }
    Ok(())
}

fn unauthorized(detail: &str) -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail)
}
