import { Link, useNavigate, useParams } from "react-router";
import { api, LIVE, type Schema, useQuery } from "../../api/client";
import { useCan } from "../../api/roles";
import { bytes, dateTime, list } from "../../lib/format";
import { t } from "../../lib/language";
import { CATEGORIES, CHANGES, COMMAND_STATES, labelOf, NETWORK, REAL_NAME, STOP_REASONS } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { Actions, deleting } from "../../ui/Actions";
import { Notice } from "../../ui/Notice";
import { Page, Panel } from "../../ui/Page";
import { Loaded } from "../../ui/states";
import { Facts, Figure, Status, Tags, When } from "../../ui/values";
import { sellPackage } from "../packages/forms";
import { PackageList, runningOut } from "../packages/PackageList";
import { checkNow } from "../triggers/actions";
import { commandActions, lifeActions, switchActions } from "./actions";
import { Polling } from "./Polling";
import { Timeline } from "./Timeline";
import { Usage } from "./Usage";

type Props = { card: Schema["CardDetail"] };

export default function Card() {
  const iccid = useParams().iccid!;
  const query = useQuery("get", "/cards/{iccid}", { params: { path: { iccid } } }, LIVE);
  const card = query.data;
  return (
    <Page
      title={card?.iccid ?? iccid}
      parent={{ to: "/cards", label: t("Cards", "卡片") }}
      about={
        card && (
          <span className="pills">
            <Status of={NETWORK} value={card.network_status} />
            <Status of={REAL_NAME} value={card.real_name_status} />
          </span>
        )
      }
      actions={card && <CardActions card={card} />}
    >
      <Loaded query={query}>
        {(card) => (
          <>
            <Troubles card={card} />
            <div className="main-and-side">
              <div className="stack">
                <Balance card={card} />
                <Panel title={t("Packages", "套餐")} flush>
                  <PackageList
                    filter={{ iccid: card.iccid }}
                    empty={t("This card has no package of its own.", "这张卡没有单独订购的套餐。")}
                  />
                </Panel>
                {card.pool && (
                  <Panel title={t(`Shared in ${card.pool}`, `流量池“${card.pool}”的共享套餐`)} flush>
                    <PackageList
                      filter={{ pool: card.pool }}
                      empty={t("The pool has no package.", "该流量池没有套餐。")}
                    />
                  </Panel>
                )}
                <Usage iccid={card.iccid} />
                <Timeline iccid={card.iccid} />
              </div>
              <div className="stack">
                <About card={card} />
                <Polling card={card} />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function CardActions({ card }: Props) {
  const can = useCan();
  const navigate = useNavigate();
  const { iccid } = card;
  const remove = deleting(
    iccid,
    "operator",
    t(
      "simpoll stops watching the card, and forgets its packages and usage. Nothing changes at the carrier.",
      "删除后不再监控这张卡，其套餐和用量记录一并清除。运营商侧不受影响。",
    ),
    () => api.DELETE("/cards/{iccid}", { params: { path: { iccid } } }).then(() => navigate("/cards")),
  );
  const actions = [
    sellPackage(t("Top up", "充值"), { iccid }),
    checkNow(card),
    ...switchActions(card, can("admin")),
    ...lifeActions(card),
    remove,
  ];
  return <Actions of={actions} buttons={3} />;
}

/** The answer to "why is my card offline?". */
function Troubles({ card }: Props) {
  const { command, holds, stop_reasons, last_error, data_block } = card;
  const reasons = list(stop_reasons.map((reason) => STOP_REASONS[reason]));
  return (
    <>
      {reasons && (
        <Notice tone="warn">
          {t(`Meant to be stopped: ${reasons}`, `停机原因：${reasons}`)}
          {holds.map(({ reason, by, at, note }) => (
            <div key={reason} className="muted small">
              {[STOP_REASONS[reason], by, dateTime(at), note].filter(Boolean).join(" · ")}
            </div>
          ))}
        </Notice>
      )}
      {!reasons && card.network_status === "stopped" && !card.our_stop && (
        <Notice tone="warn">
          {t(
            "simpoll did not stop this card, so it will not resume it.",
            "这张卡不是由本系统停机的，因此不会自动复机。",
          )}
        </Notice>
      )}
      {command && (
        <Notice
          tone={command.state === "failed" ? "bad" : "info"}
          action={<Actions of={commandActions(card.iccid, command)} quiet />}
        >
          {t(
            `${CHANGES[command.change]} command, not confirmed yet: ${labelOf(COMMAND_STATES, command.state)}`,
            `${CHANGES[command.change]}指令尚未生效：${labelOf(COMMAND_STATES, command.state)}`,
          )}
          <div className="muted small">{command.last_error}</div>
        </Notice>
      )}
      {data_block && (
        <Notice tone="warn">
          {t(`The carrier has cut off data: ${data_block}`, `运营商已关闭上网功能：${data_block}`)}
        </Notice>
      )}
      {last_error && (
        <Notice tone="bad">{t(`The last check failed: ${last_error}`, `最近一次检查失败：${last_error}`)}</Notice>
      )}
    </>
  );
}

function Balance({ card }: Props) {
  return (
    <div className="figures">
      <Figure
        label={WORDS.remaining}
        value={bytes(card.remaining_bytes)}
        tone={card.remaining_bytes === 0 ? "bad" : undefined}
        note={
          card.remaining_bytes == null ? t("No package", "无套餐") : card.runs_out_at && runningOut(card.runs_out_at)
        }
      />
      <Figure
        label={t("Used this cycle", "本周期已用")}
        value={bytes(card.cycle_used_bytes)}
        note={
          card.usage_as_of && (
            <>
              {t("Read ", "更新于 ")}
              <When at={card.usage_as_of} />
            </>
          )
        }
      />
      <Figure
        label={t("Overage", "超套流量")}
        value={bytes(card.cycle_overage_bytes)}
        tone={card.cycle_overage_bytes > 0 ? "warn" : undefined}
      />
    </div>
  );
}

function About({ card }: Props) {
  return (
    <Panel title={t("About", "基本信息")}>
      <Facts
        of={[
          [WORDS.msisdn, card.msisdn],
          ["IMSI", card.imsi],
          [WORDS.account, card.account],
          [WORDS.category, CATEGORIES[card.card_category]],
          [WORDS.pool, card.pool && <Link to={`/cards?pool_id=${card.pool_id}`}>{card.pool}</Link>],
          [t("Carrier's status", "运营商状态"), card.carrier_status ?? false],
          [t("Exempt until", "免停截止"), !!card.exempt_until && dateTime(card.exempt_until)],
          [WORDS.tags, <Tags tags={card.tags} />],
          [WORDS.note, card.note],
          [t("Added", "入库时间"), dateTime(card.created_at)],
        ]}
      />
    </Panel>
  );
}
