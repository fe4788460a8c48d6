import { api, type QueryOf } from "../api/client";
import { dateTime } from "../lib/format";
import { t } from "../lib/language";
import { labelOf, type Terms } from "../lib/terms";
import { WORDS } from "../lib/words";
import { Actions } from "../ui/Actions";
import { Details } from "../ui/Details";
import { exporting } from "../ui/download";
import { type Conditions, Filters, useFilter } from "../ui/Filters";
import { List } from "../ui/List";
import { Page, Panel } from "../ui/Page";
import { Noted } from "../ui/values";

/** In English, an action's own name says enough. */
const CHINESE: Terms = {
  "account.pause": "暂停通道",
  "account.resume": "恢复通道",
  "alert_rule.create": "新建告警规则",
  "alert_rule.delete": "删除告警规则",
  "alert_rule.update": "修改告警规则",
  "brake.release": "放行停机",
  "card.activate": "激活卡片",
  "card.bulk_delete": "批量删除卡片",
  "card.bulk_update": "批量修改卡片",
  "card.create": "添加卡片",
  "card.delete": "删除卡片",
  "card.exempt": "设置免停",
  "card.import": "导入卡片",
  "card.replace": "换卡",
  "card.resume": "复机",
  "card.stop": "停机",
  "card.update": "修改卡片",
  "channel.create": "添加通知方式",
  "channel.delete": "删除通知方式",
  "channel.retry": "重发通知",
  "channel.test": "测试通知方式",
  "channel.update": "修改通知方式",
  "cleanup.start": "执行清理",
  "command.cancel": "放弃指令",
  "command.retry": "重试指令",
  "concurrency.reset": "重置并发计数",
  "concurrency.update": "修改并发上限",
  "config.create": "新建轮询配置",
  "config.delete": "删除轮询配置",
  "config.update": "修改轮询配置",
  "package.adjust": "调整套餐用量",
  "package.bulk_create": "批量订购套餐",
  "package.create": "订购套餐",
  "package.delete": "删除套餐",
  "package.drop_parked": "丢弃等待中的套餐",
  "package.import": "导入套餐",
  "package.update": "修改套餐",
  "package.void": "退订套餐",
  "policy.delete": "删除停机策略",
  "policy.set": "设置停机策略",
  "pool.add_members": "流量池添加卡片",
  "pool.create": "新建流量池",
  "pool.delete": "删除流量池",
  "pool.remove_members": "流量池移出卡片",
  "pool.update": "修改流量池",
  "retention.update": "修改保留期限",
  "silence.create": "新建静默",
  "silence.end": "结束静默",
  "subscription.create": "新建订阅",
  "subscription.delete": "删除订阅",
  "subscription.retry": "重发事件",
  "subscription.test": "测试订阅",
  "subscription.update": "修改订阅",
  "token.create": "新建令牌",
  "token.revoke": "吊销令牌",
  "trigger.cancel": "终止手动检查",
  "trigger.create": "发起手动检查",
};

const ACTIONS = t<Terms>(Object.fromEntries(Object.keys(CHINESE).map((action) => [action, action])), CHINESE);
const ACTION = t("Action", "操作内容");
const TARGET = t("Target", "操作对象");

const CONDITIONS: Conditions<QueryOf<"list_audit_records">> = {
  operator: { label: t("Token name", "操作人") },
  action: { label: ACTION, of: ACTIONS },
  target: { label: TARGET },
};

export default function Audit() {
  const { filter, noMatch } = useFilter(CONDITIONS);
  return (
    <Page
      title={t("Audit log", "审计日志")}
      about={t("Every change that was made through the console or the API.", "通过控制台或 API 进行的每一次修改。")}
      actions={<Actions of={[exporting("/audit/export", filter)]} />}
    >
      <Panel flush>
        <Filters conditions={CONDITIONS} />
        <List
          source={["audit", filter]}
          load={(paging) => api.GET("/audit", { params: { query: { ...filter, ...paging } } })}
          rowKey={(record) => record.id}
          columns={[
            [WORDS.time, (record) => <Noted note={record.operator}>{dateTime(record.at)}</Noted>],
            [ACTION, (record) => labelOf(ACTIONS, record.action)],
            [TARGET, (record) => record.target],
            [WORDS.details, (record) => <Details of={record.detail} />, "prose"],
          ]}
          empty={noMatch ?? t("Nothing has been changed yet.", "暂无操作记录。")}
        />
      </Panel>
    </Page>
  );
}
