import { api, type QueryOf } from "../../api/client";
import { useAccountNames } from "../../api/names";
import { count, list, NONE } from "../../lib/format";
import { t } from "../../lib/language";
import { CHANGES, COMMAND_STATES, NETWORK, STOP_REASONS } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { Actions } from "../../ui/Actions";
import { exporting } from "../../ui/download";
import { type Conditions, Filters, useFilter } from "../../ui/Filters";
import { List } from "../../ui/List";
import { Notice } from "../../ui/Notice";
import { Page, PageTabs, Panel } from "../../ui/Page";
import { CardLink, Noted, Status, When } from "../../ui/values";
import { commandActions } from "../card/actions";
import { Brakes } from "./Brakes";
import { Policies } from "./Policies";

type Filter = QueryOf<"list_commands">;

export default function Stops() {
  const wouldStop = (
    <>
      <Notice>
        {t(
          "These cards are only observed. Under enforcement, these commands would be sent.",
          "这些卡处于观察模式。切换为自动执行后，将下发以下指令。",
        )}
      </Notice>
      <Commands
        state="observed"
        empty={t("Nothing would be stopped or resumed.", "观察模式下没有应停机或应复机的卡。")}
      />
    </>
  );
  const brake = (
    <>
      <Brakes />
      <Commands state="held" empty={t("No stop is held.", "没有被拦截的停机。")} />
    </>
  );
  return (
    <Page
      title={t("Stops and resumes", "停复机")}
      about={t("A command stays here until the carrier confirms it.", "指令在运营商确认生效前都会列在这里。")}
    >
      <PageTabs
        tabs={{
          commands: [
            t("Commands", "指令"),
            <Commands empty={t("Every command is confirmed.", "所有指令均已生效。")} />,
          ],
          brake: [t("Brake", "批量停机保护"), brake],
          observed: [t("Would stop", "观察名单"), wouldStop],
          policies: [t("Policies", "停机策略"), <Policies />],
        }}
      />
    </Page>
  );
}

function Commands({ state, empty }: Pick<Filter, "state"> & { empty: string }) {
  const conditions: Conditions<Filter> = {
    ...(state ? {} : { state: { label: WORDS.state, of: COMMAND_STATES } }),
    change: { label: t("Command", "指令"), of: CHANGES },
    reason: { label: WORDS.reason, of: STOP_REASONS },
    account: { label: WORDS.account, of: useAccountNames() },
  };
  const { filter: chosen, noMatch } = useFilter(conditions);
  const filter = { state, ...chosen };
  return (
    <Panel flush>
      <Filters conditions={conditions}>
        <Actions of={[exporting("/commands/export", filter)]} />
      </Filters>
      <List
        source={["commands", filter]}
        load={(paging) => api.GET("/commands", { params: { query: { ...filter, ...paging } } })}
        rowKey={(command) => command.iccid}
        columns={[
          [
            WORDS.card,
            (command) => (
              <Noted note={command.account}>
                <CardLink iccid={command.iccid} />
              </Noted>
            ),
          ],
          [t("Command", "指令"), (command) => CHANGES[command.change]],
          [
            WORDS.reason,
            ({ stop_reasons, reason }) =>
              list(stop_reasons.map((reason) => STOP_REASONS[reason])) ||
              (reason ? t(`Ended: ${STOP_REASONS[reason]}`, `已解除：${STOP_REASONS[reason]}`) : NONE),
          ],
          [
            WORDS.state,
            (command) => (
              <Noted note={command.last_error}>
                <Status of={COMMAND_STATES} value={command.state} />
              </Noted>
            ),
            "prose",
          ],
          [WORDS.network, (command) => <Status of={NETWORK} value={command.network_status} />],
          [t("Sends", "下发次数"), (command) => count(command.sends), "number"],
          [WORDS.created, (command) => <When at={command.created_at} />],
        ]}
        actions={(command) => commandActions(command.iccid, command)}
        empty={noMatch ?? empty}
      />
    </Panel>
  );
}
