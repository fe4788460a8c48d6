import { api, type Schema } from "../../api/client";
import { count, list } from "../../lib/format";
import { t } from "../../lib/language";
import { WORDS } from "../../lib/words";
import type { Action } from "../../ui/Actions";
import { save } from "../../ui/download";
import { Rows } from "../../ui/List";
import { Notice } from "../../ui/Notice";
import { Panel } from "../../ui/Page";
import { Figure } from "../../ui/values";

const ERRORS_SHOWN = 10;

export const COUNTS = {
  created: t("New", "新增"),
  updated: t("Updated", "更新"),
  unchanged: t("Unchanged", "无变化"),
  rejected: t("Rejected", "失败"),
};

export function Report({ report }: { report: Schema["ImportReport"] }) {
  const [columns, sheets] = [report.unknown_columns, report.skipped_sheets].map(list);
  return (
    <>
      <div className="figures">
        <Figure label={COUNTS.created} value={count(report.created)} />
        <Figure label={COUNTS.updated} value={count(report.updated)} />
        <Figure label={COUNTS.unchanged} value={count(report.unchanged)} />
        {report.waiting_for_card > 0 && (
          <Figure label={t("Wait for their card", "等待卡片")} value={count(report.waiting_for_card)} />
        )}
        <Figure label={COUNTS.rejected} value={count(report.rejected)} tone={report.rejected ? "bad" : undefined} />
      </div>
      {columns && (
        <Notice tone="warn">{t(`Columns that were not read: ${columns}`, `以下列无法识别，已忽略：${columns}`)}</Notice>
      )}
      {sheets && <Notice tone="warn">{t(`Sheets that were skipped: ${sheets}`, `以下工作表已跳过：${sheets}`)}</Notice>}
      {report.rejected > 0 && (
        <Panel
          flush
          title={t("Rejected rows", "失败的行")}
          about={report.rejected > ERRORS_SHOWN && t(`The first ${ERRORS_SHOWN}`, `仅显示前 ${ERRORS_SHOWN} 行`)}
          actions={[rejectedRows(report)]}
        >
          <Rows
            rows={report.errors.slice(0, ERRORS_SHOWN)}
            rowKey={({ sheet, row }) => `${sheet} ${row}`}
            columns={[
              [t("Row", "行号"), ({ sheet, row }) => (sheet ? `${sheet} · ${row}` : row)],
              [WORDS.reason, (error) => error.message, "prose"],
            ]}
            empty={t("Download them to see why.", "请下载后查看原因。")}
          />
        </Panel>
      )}
    </>
  );
}

export function rejectedRows({ id, rejected }: { id: number; rejected: number }): Action {
  const params = { path: { id }, query: { format: "xlsx" } } as const;
  return {
    label: t("Download rejected rows", "下载失败明细"),
    role: "viewer",
    hidden: rejected === 0,
    does: () => save(`rejected-${id}.xlsx`, api.GET("/imports/{id}/rejected", { params, parseAs: "blob" })),
  };
}
