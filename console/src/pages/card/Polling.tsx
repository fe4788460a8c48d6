import { Link } from "react-router";
import { type Schema, useQuery } from "../../api/client";
import { list } from "../../lib/format";
import { t } from "../../lib/language";
import { localName } from "../../lib/shipped";
import { JOBS } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { Notice } from "../../ui/Notice";
import { Panel } from "../../ui/Page";
import { Facts, Noted, When } from "../../ui/values";
import { conditionsOf } from "../configs/rule";

/** Which config the card follows and why, and when it is checked. */
export function Polling({ card }: { card: Schema["CardDetail"] }) {
  const config = useQuery("get", "/configs").data?.items.find(({ id }) => id === card.matched_config_id);
  const conditions = config && list(conditionsOf(config));
  const why = conditions
    ? t(
        `The first by priority whose conditions the card meets: ${conditions}.`,
        `按优先级最先命中，条件：${conditions}。`,
      )
    : t("The first by priority that the card meets; it has no conditions.", "按优先级最先命中，该配置不限条件。");
  const checks = [
    ["realname", card.last_realname_check_at],
    ["carddata", card.last_card_data_check_at],
    ["package", card.last_package_check_at],
    ["status", card.last_status_check_at],
  ] as const;

  return (
    <Panel title={t("Polling", "轮询情况")}>
      <div className="stack">
        {card.matched_config_id == null && (
          <Notice tone="warn">
            {t("No enabled config matches, so this card is not polled.", "没有匹配的轮询配置，这张卡不会被轮询。")}
          </Notice>
        )}
        <Facts
          of={[
            [
              WORDS.config,
              !!config && (
                <Noted note={why}>
                  <Link to="/configs">{localName(config.name)}</Link>
                </Noted>
              ),
            ],
          ]}
        />
        <table className="mini-table">
          <thead>
            <tr>
              <th>{t("Check", "检查项")}</th>
              <th>{t("Last", "上次")}</th>
              <th>{t("Next", "下次")}</th>
            </tr>
          </thead>
          <tbody>
            {checks.map(([job, last]) => (
              <tr key={job}>
                <td>{JOBS[job]}</td>
                <td>
                  <When at={last} />
                </td>
                <td>
                  <When at={card.next_checks[job]} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Panel>
  );
}
