import { percent } from "../../lib/format";
import { t } from "../../lib/language";

export const LABELS = {
  freshness: t("Freshness", "及时率"),
  rate: t("Checks a second", "每秒检查"),
  success: t("Success rate", "成功率"),
  latency: t("Latency (p95)", "P95 耗时"),
  lag: t("Lag", "延迟"),
};

/** The API gives shares in percent. */
export function share(percentage: number | null | undefined) {
  return percent(percentage == null ? null : percentage / 100);
}
