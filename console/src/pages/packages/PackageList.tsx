import type { ReactNode } from "react";
import { Link } from "react-router";
import { api, type QueryOf, type Schema } from "../../api/client";
import { bytes, dateTime, relative } from "../../lib/format";
import { t } from "../../lib/language";
import { PACKAGE_STATES, PERIODS, STARTS_ON } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { type Column, List } from "../../ui/List";
import { Bar, CardLink, fullness, Noted, Status } from "../../ui/values";
import { packageActions, packageName } from "./forms";

type Package = Schema["PackageView"];

interface Props {
  filter: QueryOf<"list_packages">;
  empty: ReactNode;
  showsOwner?: boolean;
}

const OWNER: Column<Package> = [
  t("Card or pool", "卡片 / 流量池"),
  ({ iccid, pool }) =>
    iccid ? <CardLink iccid={iccid} /> : <Link to={`/pools?${new URLSearchParams({ name: pool ?? "" })}`}>{pool}</Link>,
];

export function PackageList({ filter, empty, showsOwner }: Props) {
  return (
    <List
      source={["packages", filter]}
      load={(paging) => api.GET("/packages", { params: { query: { ...filter, ...paging } } })}
      rowKey={(item) => item.id}
      columns={[
        [
          WORDS.package,
          (item) => <Noted note={`#${item.id} · ${PERIODS[item.period]}`}>{packageName(item)}</Noted>,
          "prose",
        ],
        ...(showsOwner ? [OWNER] : []),
        [WORDS.state, (item) => <Status of={PACKAGE_STATES} value={item.state} />],
        [
          WORDS.used,
          (item) => (
            <Allowance
              used={item.used_bytes}
              of={item.allowance_bytes}
              over={item.overage_bytes}
              runsOut={item.runs_out_at}
            />
          ),
        ],
        [t("Validity", "有效期"), (item) => <Validity item={item} />],
      ]}
      actions={packageActions}
      buttons={1}
      empty={empty}
    />
  );
}

export function Allowance(props: { used: number; of: number; over?: number; runsOut?: string | null }) {
  const { used, of, over, runsOut } = props;
  return (
    <div className="stack tight">
      <div>
        {bytes(used)} <span className="muted">/ {bytes(of)}</span>
      </div>
      <Bar share={used / of} tone={fullness(used / of)} label={WORDS.used} />
      {!!over && <div className="bad toned small">{t(`${bytes(over)} over`, `超套 ${bytes(over)}`)}</div>}
      {runsOut && <div className="muted small">{runningOut(runsOut)}</div>}
    </div>
  );
}

export function runningOut(at: string) {
  if (Date.parse(at) < Date.now() + 60_000) return t("About to run out", "即将用尽");
  return t(`Expected to run out ${relative(at)}`, `预计 ${relative(at)}用尽`);
}

function Validity({ item }: { item: Package }) {
  const minute = (time: string) => dateTime(time).slice(0, -3);
  const { starts_on, starts_after, starts_at, renews_at, expires_at } = item;
  if (item.state === "waiting") {
    if (starts_on) return STARTS_ON[starts_on];
    if (starts_after) return t(`After #${starts_after}`, `接续 #${starts_after}`);
    return starts_at && t(`From ${minute(starts_at)}`, `${minute(starts_at)} 生效`);
  }
  return (
    <Noted note={renews_at && t(`Renews ${minute(renews_at)}`, `${minute(renews_at)} 重置`)}>
      {expires_at ? t(`Until ${minute(expires_at)}`, `至 ${minute(expires_at)}`) : t("No end", "长期有效")}
    </Noted>
  );
}
