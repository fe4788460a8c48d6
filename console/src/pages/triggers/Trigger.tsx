import { useParams } from "react-router";
import { api, LIVE, useQuery } from "../../api/client";
import { count, dateTime } from "../../lib/format";
import { t } from "../../lib/language";
import { WORDS } from "../../lib/words";
import { Actions } from "../../ui/Actions";
import { Details } from "../../ui/Details";
import { exporting } from "../../ui/download";
import { List } from "../../ui/List";
import { Page, Panel } from "../../ui/Page";
import { Loaded } from "../../ui/states";
import { CardLink, Facts, Status } from "../../ui/values";
import { cancelTrigger, CHECKS } from "./actions";
import { PROGRESS, Progress, TRIGGER_STATES } from "./parts";

export default function Trigger() {
  const path = { id: Number(useParams().id) };
  const query = useQuery("get", "/triggers/{id}", { params: { path } }, LIVE);
  return (
    <Page
      title={t(`Trigger ${path.id}`, `任务 #${path.id}`)}
      parent={{ to: "/triggers", label: t("Triggers", "手动检查") }}
      actions={query.data && <Actions of={[cancelTrigger(query.data)]} />}
    >
      <Loaded query={query}>
        {(trigger) => (
          <>
            <Panel>
              <Facts
                of={[
                  [t("Check", "检查项"), CHECKS[trigger.task_type]],
                  [WORDS.state, <Status of={TRIGGER_STATES} value={trigger.state} />],
                  [PROGRESS, <Progress trigger={trigger} />],
                  [t("Failed", "失败"), count(trigger.failed)],
                  [
                    t("Filter", "筛选条件"),
                    !!trigger.filter && <Details of={trigger.filter} empty={t("All cards", "全部卡片")} />,
                  ],
                  [WORDS.operator, trigger.operator],
                  [WORDS.created, dateTime(trigger.created_at)],
                  [t("Finished", "完成时间"), dateTime(trigger.finished_at)],
                ]}
              />
            </Panel>
            <Panel
              title={t("Failures", "失败明细")}
              actions={[exporting("/triggers/{id}/failures/export", {}, path)]}
              flush
            >
              <List
                source={["trigger failures", path]}
                load={(query) => api.GET("/triggers/{id}/failures", { params: { path, query } })}
                rowKey={(failure) => failure.id}
                columns={[
                  [WORDS.card, (failure) => <CardLink iccid={failure.iccid} />],
                  [WORDS.reason, (failure) => failure.error, "prose"],
                  [WORDS.time, (failure) => dateTime(failure.at)],
                ]}
                empty={t("No card has failed.", "没有失败的卡。")}
              />
            </Panel>
          </>
        )}
      </Loaded>
    </Page>
  );
}
