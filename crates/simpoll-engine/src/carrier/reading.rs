//! Asking about cards, so that one bad card does not fail its batch.

use std::time::Duration;

use chrono::NaiveDate;
use futures_util::future::BoxFuture;
use simpoll_carrier::{Answers, Call, CardFailure, CardRef, Connector, Failure};
use simpoll_core::{Fact, Job};

use super::{Blame, Carrier, Request};

/// For this long after a failure, another one is reason to look for a card that causes them.
const SUSPICIOUS_FOR: Duration = Duration::from_mins(1);

#[derive(Clone, Copy)]
enum Question {
    Live(Fact),
    Statement(NaiveDate),
}

impl Carrier {
    /// Asks what the job needs to know. A command needs the status.
    pub async fn read(&self, job: Job, cards: &[CardRef<'_>]) -> Result<Answers, Failure> {
        let question = match (job == Job::Statement).then(|| self.statement()).flatten() {
            Some(statement) => Question::Statement(statement.cycle),
            None => Question::Live(job.fact().unwrap_or(Fact::Status)),
        };
        let suspicious = cards.len() > 1 && self.failed_lately();
        let answers = match self.ask(question, cards).await {
            Err(Failure::Unavailable(_)) if suspicious => {
                Box::pin(self.search(question, cards, false)).await?
            }
            outcome => outcome?,
        };
        for failure in answers.iter().filter_map(|answer| answer.as_ref().err()) {
            let now = self.coordinator.clock().now();
            self.standing.lock().traffic.failure(Blame::Card, failure, now);
        }
        Ok(answers)
    }

    /// If the carrier refuses a batch over one of its cards, halves are tried.
    async fn ask(&self, question: Question, cards: &[CardRef<'_>]) -> Result<Answers, Failure> {
        match self.call(&Read { question, cards }).await {
            Err(Failure::Batch(_)) if cards.len() > 1 => {
                let (first, second) = cards.split_at(cards.len() / 2);
                let mut answers = Box::pin(self.ask(question, first)).await?;
                answers.extend(Box::pin(self.ask(question, second)).await?);
                Ok(answers)
            }
            Err(Failure::Batch(failure) | Failure::Card(failure)) => {
                Ok(vec![Err(failure); cards.len()])
            }
            outcome => outcome,
        }
    }

    /// Looks for a card that makes the carrier seem down. It goes on only while one of two parts is
    /// answered, so it costs an account that really is down two more calls.
    async fn search(
        &self,
        question: Question,
        cards: &[CardRef<'_>],
        account_is_up: bool,
    ) -> Result<Answers, Failure> {
        // Two such cards stop the search once they are apart, so it cuts elsewhere each time.
        let cut = fastrand::usize(cards.len().div_ceil(4)..=cards.len() * 3 / 4);
        let mut parts = Vec::new();
        for part in <[_; 2]>::from(cards.split_at(cut)) {
            parts.push(match self.ask(question, part).await {
                Err(Failure::Unavailable(why)) => (part, Err(why)),
                outcome => (part, Ok(outcome?)),
            });
        }
        let narrowed = parts.iter().any(|(_, outcome)| outcome.is_ok());
        let mut answers = Vec::with_capacity(cards.len());
        for (part, outcome) in parts {
            answers.extend(match outcome {
                Ok(answers) => answers,
                Err(_) if narrowed && part.len() > 1 => {
                    Box::pin(self.search(question, part, true)).await?
                }
                Err(message) if narrowed || account_is_up => {
                    let code = "unavailable".to_owned();
                    vec![Err(CardFailure::Refused { code, message }); part.len()]
                }
                Err(why) => return Err(Failure::Unavailable(why)),
            });
        }
        Ok(answers)
    }

    fn failed_lately(&self) -> bool {
        let since = self.coordinator.clock().now() - SUSPICIOUS_FOR;
        self.standing.lock().breaker.last_failure > Some(since)
    }
}

struct Read<'a> {
    question: Question,
    cards: &'a [CardRef<'a>],
}

impl Request for Read<'_> {
    type Answer = Answers;

    fn send<'a>(
        &'a self,
        connector: &'a dyn Connector,
        call: &'a Call<'a>,
    ) -> BoxFuture<'a, Result<Answers, Failure>> {
        match self.question {
            Question::Live(fact) => connector.read(call, fact, self.cards),
            Question::Statement(cycle) => connector.read_statement(call, cycle, self.cards),
        }
    }
}
