import type { QueryOf } from "../../api/client";
import { useAccountNames, useConfigNames } from "../../api/names";
import { t } from "../../lib/language";
import { CATEGORIES, NETWORK, REAL_NAME, STOP_REASONS } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import type { Conditions } from "../../ui/Filters";

export type CardFilter = QueryOf<"count_cards">;

const OUTCOMES = { true: t("Last check failed", "最近检查失败"), false: t("Last check succeeded", "最近检查正常") };

export function useCardConditions(): Conditions<CardFilter> {
  return {
    search: { label: t("ICCID, last digits or number", "ICCID、尾号或号码") },
    account: { label: WORDS.account, of: useAccountNames() },
    network_status: { label: WORDS.network, of: NETWORK },
    real_name_status: { label: WORDS.realName, of: REAL_NAME, typed: true },
    stop_reason: { label: WORDS.stopReason, of: STOP_REASONS },
    tag: { label: WORDS.tag, rare: true },
    card_category: { label: WORDS.category, of: CATEGORIES, rare: true },
    matched_config_id: { label: WORDS.config, of: useConfigNames(), typed: true, rare: true },
    has_error: { label: t("Last check", "检查结果"), of: OUTCOMES, typed: true, rare: true },
    pool_id: { label: t("Pool number", "流量池编号"), typed: true, rare: true },
  };
}
