//! Recording who has an offer.

use fairway_append::{Record, Transaction};
use fairway_model::sessions::Park;
use fairway_model::wakes::Offer;
use fairway_model::{Event, Party, Recorded, Result};
use fairway_rules::wakes::{News, Standing, Taker, is_still_news};

/// Gives `news` to `party`, unless another got there first. Says whether it has it now.
pub fn make_offer(tx: &mut Transaction<'_>, news: &News, party: &Party, park: &Recorded<Park>) -> Result<bool> {
    let view = tx.view();
    match (Taker { party, park }).standing(view, news) {
        Standing::Open if is_still_news(view, news) => {}
        Standing::Theirs => return Ok(true),
        Standing::Open | Standing::Closed => return Ok(false),
    }
    // Until a wake is recorded, only its claim shows that it is on its way to someone.
    if tx.reader.wakes_in_flight(tx.now)?.iter().any(|wake| wake.keys.contains(&news.key) && wake.goes_to_an_agent()) {
        return Ok(false);
    }
    let offer = Offer { key: news.key.clone(), to: party.clone() };
    tx.record(news.wait.subject.clone(), Event::Offered(offer.into())).map(|_| true)
}
