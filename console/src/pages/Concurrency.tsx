import { api, LIVE, type Schema, useQuery } from "../api/client";
import { count, percent } from "../lib/format";
import { t } from "../lib/language";
import { JOBS, TASK_TYPES, type Terms } from "../lib/terms";
import { WORDS } from "../lib/words";
import { asking } from "../ui/Actions";
import { WholeNumber } from "../ui/inputs";
import { List } from "../ui/List";
import { Notice } from "../ui/Notice";
import { Page, Panel } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Bar, Figure, fullness, When } from "../ui/values";

const RISKY_ABOVE = 200;

const WARNINGS = {
  high_limit: t(
    "A limit above 200 may overload the gateway; 10-100 is advised.",
    "上限超过 200 可能压垮网关，建议设为 10–100。",
  ),
  possible_leak: t(
    "More slots are counted than tasks are running. Reset the count.",
    "占用数多于实际运行的任务，可能存在泄漏，建议重置。",
  ),
  saturated: t(
    "Full for 5 minutes or more. Consider a higher limit.",
    "已连续满载 5 分钟以上，建议调高上限或缩短任务耗时。",
  ),
  coordinator_down: t("Redis cannot be reached, so no task runs.", "无法连接 Redis，所有任务已暂停。"),
} satisfies Terms<Schema["ConcurrencyWarning"]>;

export default function Concurrency() {
  const slots = useQuery("get", "/concurrency", {}, LIVE);
  return (
    <Page
      title={t("Concurrency", "并发控制")}
      about={t(
        "How many carrier calls may be open at once, over all workers. A change applies at once.",
        "所有节点合计可同时发起的运营商请求数，修改后立即生效。",
      )}
    >
      <Loaded query={slots}>
        {({ items }) => (
          <div className="halves">
            {items.map((item) => (
              <Slots key={item.task_type} slots={item} />
            ))}
          </div>
        )}
      </Loaded>
      <Panel title={t("Queues", "轮询队列")} flush>
        <List
          source={["queues"]}
          load={() => api.GET("/queues")}
          rowKey={({ queue, account }) => `${queue} ${account}`}
          columns={[
            [WORDS.account, (queue) => queue.account],
            [t("Queue", "队列"), (queue) => JOBS[queue.queue]],
            [t("Cards", "卡数"), (queue) => count(queue.queued), "number"],
            [WORDS.backlog, (queue) => count(queue.due), "number"],
            [t("Longest wait since", "最早到期"), (queue) => <When at={queue.oldest_due_at} />, "number"],
          ]}
          empty={t("There are no queues until an account is configured.", "配置通道后才会有队列。")}
        />
      </Panel>
    </Page>
  );
}

function Slots({ slots }: { slots: Schema["Concurrency"] }) {
  const name = TASK_TYPES[slots.task_type];
  const share = slots.usage_rate / 100;
  const params = { path: { type: slots.task_type } };
  const actions = [
    asking<Schema["NewLimit"]>({
      label: t("Change limit", "修改上限"),
      role: "admin",
      title: name,
      confirm: WORDS.save,
      about: t(
        "Calls that are running finish; new ones obey the new limit.",
        "进行中的请求不受影响，新请求按新上限执行。",
      ),
      fields: [
        { name: "max_concurrency", label: t("Limit", "并发上限"), input: <WholeNumber min={1} />, required: true },
      ],
      initial: slots,
      preview: ({ max_concurrency = 0 }) =>
        max_concurrency > RISKY_ABOVE && <Notice tone="warn">{WARNINGS.high_limit}</Notice>,
      submit: (body) => api.PUT("/concurrency/{type}", { params, body }),
    }),
    asking<Schema["Reason"]>({
      label: t("Reset", "重置计数"),
      role: "admin",
      about: t(
        "Slots that no running task holds are dropped. Running calls are not touched.",
        "释放没有任务占用的并发名额，不影响进行中的请求。",
      ),
      fields: [{ name: "reason", label: WORDS.reason, required: true }],
      submit: (body) => api.POST("/concurrency/{type}/reset", { params, body }),
    }),
  ];
  return (
    <Panel title={name} actions={actions}>
      <div className="stack">
        <div className="row apart">
          <Figure
            label={t("In use / limit", "占用 / 上限")}
            value={`${count(slots.current_concurrency)} / ${count(slots.max_concurrency)}`}
          />
          <Figure label={t("Peak", "峰值")} value={count(slots.peak_concurrency)} />
          <Figure label={t("Turned away this hour", "本小时满载次数")} value={count(slots.reject_count_1h)} />
        </div>
        <Bar share={share} tone={fullness(share) && "warn"} label={`${name} ${percent(share)}`} />
        {slots.warning_codes.map((code) => (
          <Notice key={code} tone="warn">
            {WARNINGS[code]}
          </Notice>
        ))}
      </div>
    </Panel>
  );
}
