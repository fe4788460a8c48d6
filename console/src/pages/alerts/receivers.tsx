// What alert channels and event subscriptions have in common.

import { api, bodyOf, type Schema } from "../../api/client";
import { dateTime } from "../../lib/format";
import { t } from "../../lib/language";
import type { Terms } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { type Action, asking, deleting } from "../../ui/Actions";
import { List } from "../../ui/List";
import { Notice } from "../../ui/Notice";
import { Noted, Pill, Status, When } from "../../ui/values";

type Receiver = Schema["AlertChannel"] | Schema["Subscription"];
type Path = "/alerts/channels/{id}" | "/events/subscriptions/{id}";

const DELIVERY_STATES: Terms<Schema["DeliveryState"]> = {
  pending: [t("Waiting", "待发送"), "info"],
  delivered: [t("Delivered", "已送达"), "good"],
  failed: [t("Failed", "失败"), "bad"],
};

export function Health({ of: { failing_since, last_error, last_delivered_at } }: { of: Receiver }) {
  if (failing_since) {
    return (
      <Noted note={last_error}>
        <Pill tone="bad">{t("Failing", "发送失败")}</Pill>
      </Noted>
    );
  }
  if (!last_delivered_at) return <Pill>{t("Nothing sent yet", "尚未发送")}</Pill>;
  return (
    <Noted note={<When at={last_delivered_at} />}>
      <Pill tone="good">{t("Working", "正常")}</Pill>
    </Noted>
  );
}

export function receiverActions(path: Path, { id, name }: Receiver, edit: Action): Action[] {
  const params = { path: { id } };
  const test = asking({
    label: t("Test", "测试"),
    role: "admin",
    title: name,
    confirm: t("Send", "发送"),
    about: t("A test message is sent now.", "立即发送一条测试消息。"),
    async submit() {
      const { delivered, error } = await bodyOf(api.POST(`${path}/test`, { params }));
      return delivered ? (
        <Notice tone="good">{t("It was delivered.", "测试消息已送达。")}</Notice>
      ) : (
        <Notice tone="bad">{error}</Notice>
      );
    },
  });
  const deliveries = (
    <List
      source={[path, id]}
      load={(query) => api.GET(`${path}/deliveries`, { params: { ...params, query } })}
      rowKey={(delivery) => delivery.id}
      columns={[
        [
          t("Message", "消息"),
          (delivery) => <Noted note={dateTime(delivery.at)}>{delivery.title || delivery.kind}</Noted>,
          "prose",
        ],
        [
          WORDS.state,
          (delivery) => (
            <Noted note={delivery.last_error}>
              <Status of={DELIVERY_STATES} value={delivery.state} />
            </Noted>
          ),
          "prose",
        ],
        [t("Attempts", "尝试次数"), (delivery) => delivery.attempts, "number"],
      ]}
      empty={t("No messages are on record.", "暂无发送记录。")}
    />
  );
  const retry = asking({
    label: t("Retry now", "立即重发"),
    role: "admin",
    about: t("Messages that failed or are waiting are tried again.", "重新发送失败和等待中的消息。"),
    submit: () => api.POST(`${path}/retry`, { params }),
  });
  return [
    test,
    edit,
    { label: t("Messages", "发送记录"), role: "viewer", does: { shows: deliveries } },
    retry,
    deleting(name, "admin", t("Messages that are still waiting are dropped.", "尚未发出的消息将被丢弃。"), () =>
      api.DELETE(path, { params }),
    ),
  ];
}

/** A Standard Webhooks signing secret. */
export function newSecret() {
  return `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;
}
