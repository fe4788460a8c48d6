//! Two rules about changes that hold at every real carrier.

use simpoll_core::{CarrierStatus, Change, Fact, NetworkStatus};

use crate::{Call, CardFailure, CardRef, Connector, Failure};

/// Where one request both resumes and activates, keeps each from doing the other's work: a resume
/// must not start a new card's billing, and an activation must not lift somebody's stop.
pub(crate) async fn guard_activation(
    connector: &dyn Connector,
    call: &Call<'_>,
    change: Change,
    card: CardRef<'_>,
) -> Result<(), Failure> {
    let from = match change {
        Change::Stop => return Ok(()),
        Change::Resume => NetworkStatus::Stopped,
        Change::Activate => NetworkStatus::Inactive,
    };
    let status = read_status(connector, call, card).await?;
    // A card that reads as active may have a stop on its way, which this request must overtake.
    if [from, NetworkStatus::Active].contains(&status.network) {
        return Ok(());
    }
    Err(CardFailure::wrong_status(change, &status).into())
}

/// Carriers refuse a change that has already been made, as after a call that timed out, and do not
/// say so in any code that we know. The card's status tells.
pub(crate) async fn unless_already_done(
    connector: &dyn Connector,
    call: &Call<'_>,
    change: Change,
    card: CardRef<'_>,
    outcome: Result<(), Failure>,
) -> Result<(), Failure> {
    let Err(Failure::Card(CardFailure::Refused { .. })) = outcome else { return outcome };
    let wanted = match change {
        Change::Stop => NetworkStatus::Stopped,
        Change::Resume | Change::Activate => NetworkStatus::Active,
    };
    match read_status(connector, call, card).await {
        Ok(status) if status.network == wanted => Ok(()),
        Err(failure @ Failure::SlowDown { .. }) => Err(failure),
        _ => outcome,
    }
}

async fn read_status(
    connector: &dyn Connector,
    call: &Call<'_>,
    card: CardRef<'_>,
) -> Result<CarrierStatus, Failure> {
    let facts = connector.read(call, Fact::Status, &[card]).await?.pop().transpose()?;
    Ok(facts.and_then(|facts| facts.status).ok_or(CardFailure::NotFound)?)
}
