import { Link } from "react-router";
import { api, type QueryOf } from "../../api/client";
import { count } from "../../lib/format";
import { t } from "../../lib/language";
import { WORDS } from "../../lib/words";
import { Actions } from "../../ui/Actions";
import { exporting } from "../../ui/download";
import { type Conditions, Filters, useFilter } from "../../ui/Filters";
import { List } from "../../ui/List";
import { Page, Panel } from "../../ui/Page";
import { Noted, Status, When } from "../../ui/values";
import { cancelTrigger, CHECKS, trigger } from "./actions";
import { PROGRESS, Progress, TRIGGER_STATES } from "./parts";

const CONDITIONS: Conditions<QueryOf<"list_triggers">> = { state: { label: WORDS.state, of: TRIGGER_STATES } };

export default function Triggers() {
  const { filter, noMatch } = useFilter(CONDITIONS);
  return (
    <Page
      title={t("Triggers", "手动检查")}
      about={t(
        "Checks that go ahead of routine work, inside every limit. To check by filter, start from Cards.",
        "优先于常规轮询执行，同样受并发和限速约束。按条件批量检查请在“卡片”页发起。",
      )}
      actions={<Actions of={[exporting("/triggers/export", filter), trigger()]} />}
    >
      <Panel flush>
        <Filters conditions={CONDITIONS} />
        <List
          source={["triggers", filter]}
          load={(paging) => api.GET("/triggers", { params: { query: { ...filter, ...paging } } })}
          rowKey={(item) => item.id}
          columns={[
            [
              t("Trigger", "任务"),
              ({ id, task_type }) => (
                <Link to={`/triggers/${id}`}>
                  #{id} {CHECKS[task_type]}
                </Link>
              ),
            ],
            [WORDS.state, (item) => <Status of={TRIGGER_STATES} value={item.state} />],
            [PROGRESS, (item) => <Progress trigger={item} />],
            [t("Failed", "失败"), (item) => count(item.failed), "number"],
            [
              WORDS.created,
              (item) => (
                <Noted note={item.operator}>
                  <When at={item.created_at} />
                </Noted>
              ),
            ],
          ]}
          actions={(item) => [cancelTrigger(item)]}
          empty={noMatch ?? t("Nobody has triggered a check yet.", "暂无手动检查任务。")}
        />
      </Panel>
    </Page>
  );
}
