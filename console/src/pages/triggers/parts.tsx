import type { Schema } from "../../api/client";
import { count } from "../../lib/format";
import { t } from "../../lib/language";
import type { Terms } from "../../lib/terms";
import { Bar } from "../../ui/values";

export const TRIGGER_STATES: Terms<Schema["TriggerState"]> = {
  running: [t("Running", "进行中"), "info"],
  completed: [t("Completed", "已完成"), "good"],
  cancelled: [t("Stopped early", "已终止"), "plain"],
};

export const PROGRESS = t("Progress", "进度");

export function Progress({ trigger: { succeeded, failed, total, total_is_final } }: { trigger: Schema["Trigger"] }) {
  return (
    <div className="stack tight">
      <div>
        {count(succeeded + failed)}{" "}
        <span className="muted">
          / {total_is_final ? "" : "≈"}
          {count(total)}
        </span>
      </div>
      <Bar share={(succeeded + failed) / total} label={PROGRESS} />
    </div>
  );
}
