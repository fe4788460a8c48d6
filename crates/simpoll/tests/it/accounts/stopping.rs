//! A card's way from running out to being topped up, at every carrier.

use std::time::Duration;

use simpoll_core::NetworkStatus;

use super::*;

on_both!(an_exhausted_card_is_stopped_and_a_top_up_resumes_it_at_every_carrier);
async fn an_exhausted_card_is_stopped_and_a_top_up_resumes_it_at_every_carrier(on: Deployment) {
    const KEYS: &str = "max_rate = 100\nconfirm_every = '200ms'\nchange_cooldown = '0s'\n\
        rollover_grace = '0s'\nusage_refresh = '0s'\ntimezone = 'Asia/Shanghai'";
    let carriers = join_all(CONNECTORS.map(Carrier::start)).await;
    let config: String = carriers.iter().map(|carrier| carrier.account(KEYS)).collect();
    let app = App::start_in(Installation::new(on).await.with_config(&config)).await;
    app.api.only_check(&[("card_data", 1)]).await;

    let live_through = async |(number, carrier): (usize, &Carrier)| {
        carrier.configure(|settings| settings.cooldown = Some(Duration::ZERO));
        let card = carrier.card(iccid(number));
        card.set_usage(2 << 20);
        import(&app.api, carrier.name, number..number + 1).await;
        for (period, status) in [("cycle", NetworkStatus::Stopped), ("once", NetworkStatus::Active)]
        {
            let order =
                json!({ "iccid": iccid(number), "period": period, "allowance_bytes": 1 << 20 });
            app.api.post("/packages", order).await;
            let settled =
                |it: &Value| it["network_status"] == json!(status) && it["command"].is_null();
            app.api.wait_for_card(number, settled).await;
            assert_eq!(card.status(), status, "at {}", carrier.name);
        }
        assert_eq!(carrier.record().changes().len(), 2, "at {}", carrier.name);
    };
    join_all(carriers.iter().enumerate().map(live_through)).await;
}
