import type { ReactNode } from "react";
import { Link } from "react-router";
import { api, bodyOf, type Schema } from "../../api/client";
import { cardCount } from "../../lib/format";
import { t } from "../../lib/language";
import { JOBS, TASK_TYPES } from "../../lib/terms";
import { type Action, asking } from "../../ui/Actions";
import type { Field } from "../../ui/FormDialog";
import { Choice, IccidsInput } from "../../ui/inputs";
import { Notice } from "../../ui/Notice";

type Request = Schema["TriggerRequest"];

/** A triggered `stoprestart` only reads the network status. */
export const CHECKS = { ...TASK_TYPES, stoprestart: JOBS.status };

const CHECK = {
  name: "task_type",
  label: t("Check", "检查项"),
  input: <Choice of={CHECKS} />,
  required: true,
} as const;
const ICCIDS: Field<Request> = { name: "iccids", label: "ICCID", input: <IccidsInput />, required: true };

/** Without cards, the dialog asks for a list. */
export function trigger(cards?: Omit<Request, "task_type">, about?: ReactNode): Action {
  return asking<Request>({
    label: cards ? t("Check now", "立即检查") : t("New trigger", "新建任务"),
    role: "operator",
    primary: true,
    confirm: t("Start", "开始"),
    about,
    fields: cards ? [CHECK] : [CHECK, ICCIDS],
    initial: { task_type: "realname" },
    preview: ({ iccids }) => iccids && <div className="muted">{cardCount(iccids.length)}</div>,
    async submit(request) {
      const { id } = await bodyOf(api.POST("/triggers", { body: { ...request, ...cards } }));
      return (
        <Notice tone="good" action={<Link to={`/triggers/${id}`}>{t("Follow it", "查看进度")}</Link>}>
          {t(`Trigger ${id} has started.`, `任务 #${id} 已开始。`)}
        </Notice>
      );
    },
  });
}

export function checkNow({ iccid, card_category, real_name_status }: Schema["CardView"]): Action {
  const awaitsVerification = card_category === "normal" && real_name_status === 0;
  return asking<Schema["CheckRequest"]>({
    label: t("Check now", "立即检查"),
    role: "operator",
    about: t("Asks the carrier, and waits for the answer.", "立即向运营商查询，并等待结果。"),
    fields: [CHECK],
    initial: { task_type: awaitsVerification ? "realname" : "carddata" },
    submit: (body) => api.POST("/cards/{iccid}/check", { params: { path: { iccid } }, body }),
  });
}

export function cancelTrigger({ id, state }: Schema["Trigger"]): Action {
  return asking({
    label: t("Stop early", "终止"),
    role: "operator",
    danger: true,
    hidden: state !== "running",
    about: t("Cards that are not checked yet go back to their usual turn.", "尚未检查的卡将回到常规轮询。"),
    submit: () => api.POST("/triggers/{id}/cancel", { params: { path: { id } } }),
  });
}
