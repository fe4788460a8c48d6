import { Switch } from "antd";
import { api, LIVE, type Schema, useQuery } from "../api/client";
import { count, dateTime, list, NONE, relative } from "../lib/format";
import { t } from "../lib/language";
import type { Terms } from "../lib/terms";
import { WORDS } from "../lib/words";
import { Actions, asking } from "../ui/Actions";
import { WholeNumber } from "../ui/inputs";
import { List, Rows } from "../ui/List";
import { Notice } from "../ui/Notice";
import { Page, Panel } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Pill } from "../ui/values";

type Records = Schema["RetentionView"]["records"];

const RECORDS = {
  events: t("Timelines and events", "卡片动态与事件"),
  usage: t("Daily usage", "每日用量"),
  imports: t("Imports", "导入记录"),
  triggers: t("Triggers", "手动检查任务"),
  audit: t("Audit log", "审计日志"),
  alerts: t("Alerts", "告警记录"),
  silences: t("Silences", "静默记录"),
  deliveries: t("Sent messages", "通知发送记录"),
  cleanup_runs: t("Cleanup runs", "清理记录"),
} satisfies Terms<Records>;

const RUN = asking({
  label: t("Clean up now", "立即清理"),
  role: "admin",
  primary: true,
  about: t(
    "Records past their time are removed for good, in small batches.",
    "超过保留期的记录将被分批永久删除，不影响轮询。",
  ),
  submit: () => api.POST("/cleanup/runs"),
});

export default function Cleanup() {
  const cleanup = useQuery("get", "/cleanup", {}, LIVE);
  const next = relative(cleanup.data?.next_run_at);
  return (
    <Page
      title={t("Cleanup", "数据清理")}
      about={t(
        "Old records are removed daily. What a balance, a command or an undelivered event needs is always kept.",
        "每天自动清理过期记录。计费、未完成指令和未送达事件所需的数据始终保留。",
      )}
      actions={<Actions of={[RUN]} />}
    >
      <Panel flush title={t("Retention", "保留期限")} about={t(`Next run: ${next}`, `下次清理：${next}`)}>
        <Loaded query={cleanup}>
          {({ items }) => (
            <Rows
              rows={items}
              rowKey={(item) => item.records}
              columns={[
                [t("Records", "数据类型"), (item) => RECORDS[item.records]],
                [
                  t("Kept for", "保留"),
                  ({ enabled, days }) => (enabled ? t(`${days} days`, `${days} 天`) : t("For ever", "永久")),
                ],
                [
                  t("Past their time", "待清理行数"),
                  (item) => (item.enabled ? <Due records={item.records} /> : NONE),
                  "number",
                ],
              ]}
              actions={(item) => [editRetention(item)]}
              empty={null}
            />
          )}
        </Loaded>
      </Panel>
      <Runs />
    </Page>
  );
}

function Due({ records, days }: { records: Records; days?: number }) {
  const params = { path: { records }, query: { days } };
  const { data } = useQuery("get", "/cleanup/retention/{records}/preview", { params });
  return `${count(data?.rows)}${data?.exact === false ? "+" : ""}`;
}

function editRetention(item: Schema["RetentionView"]) {
  const { records, least_days, default_days } = item;
  return asking<Schema["Retention"]>({
    label: WORDS.edit,
    role: "admin",
    title: RECORDS[records],
    confirm: WORDS.save,
    fields: [
      { name: "enabled", label: t("Remove old records", "自动清理"), input: <Switch /> },
      {
        name: "days",
        label: t("Days to keep", "保留天数"),
        help: t(
          `At least ${least_days}. The default is ${default_days}.`,
          `至少 ${least_days} 天，默认 ${default_days} 天。`,
        ),
        input: <WholeNumber min={least_days} />,
        required: true,
      },
    ],
    initial: item,
    preview: ({ enabled, days = 0 }) =>
      enabled &&
      days >= least_days && (
        <Notice>
          {t("Rows that the next run would remove: ", "下次清理将删除的行数：")}
          <Due records={records} days={days} />
        </Notice>
      ),
    submit: (body) => api.PUT("/cleanup/retention/{records}", { params: { path: { records } }, body }),
  });
}

function Runs() {
  const removed = (run: Schema["CleanupRun"]) =>
    Object.entries(run.removed)
      .filter(([, rows]) => rows > 0)
      .map(([records, rows]) => `${RECORDS[records as Records]} ${count(rows)}`);
  return (
    <Panel flush title={t("Runs", "清理记录")}>
      <List
        source={["cleanup runs"]}
        load={(query) => api.GET("/cleanup/runs", { params: { query } })}
        rowKey={(run) => run.id}
        columns={[
          [WORDS.time, (run) => dateTime(run.started_at)],
          [WORDS.operator, (run) => run.operator ?? t("Daily run", "定时任务")],
          [
            WORDS.state,
            (run) =>
              run.finished_at ? (
                <Pill tone="good">{t("Done", "已完成")}</Pill>
              ) : (
                <Pill tone="info">{t("Running", "进行中")}</Pill>
              ),
          ],
          [t("Removed", "已删除"), (run) => list(removed(run)) || t("Nothing", "无"), "prose"],
        ]}
        empty={t("Cleanup has not run yet.", "尚未执行过清理。")}
      />
    </Panel>
  );
}
