//! Alert and event delivery for simpoll: webhooks, chat robots and email.
