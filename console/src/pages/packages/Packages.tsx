import type { QueryOf } from "../../api/client";
import { t } from "../../lib/language";
import { PACKAGE_STATES } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { Actions } from "../../ui/Actions";
import { exporting } from "../../ui/download";
import { type Conditions, Filters, useFilter } from "../../ui/Filters";
import { Page, Panel } from "../../ui/Page";
import { sellPackage } from "./forms";
import { PackageList } from "./PackageList";

const CONDITIONS: Conditions<QueryOf<"list_packages">> = {
  iccid: { label: "ICCID" },
  pool: { label: WORDS.pool },
  reference: { label: t("Reference", "订单号") },
  state: { label: WORDS.state, of: PACKAGE_STATES },
};

export default function Packages() {
  const { filter, noMatch } = useFilter(CONDITIONS);
  return (
    <Page
      title={t("Packages", "套餐")}
      about={t(
        "Allowances of cards and pools. Usage drains the one that ends first.",
        "卡片和流量池的流量额度，先到期的先扣减。",
      )}
      actions={<Actions of={[exporting("/packages/export", filter), sellPackage(t("New package", "订购套餐"))]} />}
    >
      <Panel flush>
        <Filters conditions={CONDITIONS} />
        <PackageList
          filter={filter}
          showsOwner
          empty={
            noMatch ??
            t(
              "No packages yet. A card without one is never stopped for usage.",
              "暂无套餐。没有套餐的卡不会因流量用尽被停机。",
            )
          }
        />
      </Panel>
    </Page>
  );
}
