// What can be done to one card.

import { Input, Switch } from "antd";
import { api, type Schema } from "../../api/client";
import { AccountChoice } from "../../api/names";
import { t } from "../../lib/language";
import { CATEGORIES, CHANGES, only, REAL_NAME, STOP_REASONS } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { type Action, asking } from "../../ui/Actions";
import type { Field } from "../../ui/FormDialog";
import { Choice, TimeInput, WordsInput } from "../../ui/inputs";

type Card = Schema["CardView"];

const REMARK = { name: "reason", label: WORDS.note } as const;

const HOLDS = only(STOP_REASONS, ["manual", "unpaid", "lost", "fraud"]);

export const CARD_FIELDS: Field<Schema["CardEdit"]>[] = [
  { name: "msisdn", label: WORDS.msisdn, half: true },
  { name: "imsi", label: "IMSI", half: true },
  { name: "account", label: WORDS.account, input: <AccountChoice />, half: true },
  { name: "card_category", label: WORDS.category, input: <Choice of={CATEGORIES} />, half: true },
  { name: "real_name_status", label: WORDS.realName, input: <Choice of={REAL_NAME} />, half: true },
  { name: "pool", label: WORDS.pool, half: true },
  { name: "tags", label: WORDS.tags, input: <WordsInput /> },
  { name: "note", label: WORDS.note, input: <Input.TextArea rows={2} /> },
];

export function switchActions(card: Card, isAdmin: boolean): Action[] {
  const params = { path: { iccid: card.iccid } };
  const holds = card.holds.map((hold) => hold.reason);
  const stop = asking<Schema["StopRequest"]>({
    label: CHANGES.stop,
    role: "operator",
    danger: true,
    title: t("Stop this card?", "确认停机？"),
    about: t(
      "The device goes offline until somebody resumes the card. A top-up does not lift this stop.",
      "停机后设备将断网，须手动复机；充值不会解除此类停机。",
    ),
    fields: [{ name: "hold", label: WORDS.stopReason, input: <Choice of={HOLDS} />, required: true }, REMARK],
    initial: { hold: "manual" },
    submit: (body) => api.POST("/cards/{iccid}/stop", { params, body }),
  });
  const resume = asking<Schema["ResumeRequest"]>({
    label: CHANGES.resume,
    role: "operator",
    hidden: holds.length === 0 && !(isAdmin && card.network_status === "stopped"),
    title: t("Resume this card?", "确认复机？"),
    about: t(
      "It is resumed once no reason to stop it is left. If its data is used up, top it up instead.",
      "所有停机原因都解除后才会复机。若是流量用尽，请直接充值。",
    ),
    fields: [
      {
        name: "hold",
        label: t("Hold to lift", "解除的停机原因"),
        input: <Choice of={only(STOP_REASONS, holds)} />,
        when: () => holds.length > 0,
      },
      REMARK,
      {
        name: "force",
        label: t("Even if simpoll did not stop it", "非本系统停机的也强制复机"),
        input: <Switch />,
        when: () => isAdmin,
      },
    ],
    initial: { hold: holds[0] },
    submit: (body) => api.POST("/cards/{iccid}/resume", { params, body }),
  });
  return resume.hidden ? [stop] : [resume, stop];
}

export function lifeActions(card: Card): Action[] {
  const params = { path: { iccid: card.iccid } };
  return [
    asking({
      label: WORDS.edit,
      role: "operator",
      confirm: WORDS.save,
      fields: CARD_FIELDS,
      initial: card,
      submit: (_, body) => api.PATCH("/cards/{iccid}", { params, body }),
    }),
    asking<Schema["Replacement"]>({
      label: t("Replace", "换卡"),
      role: "operator",
      about: t(
        "This card's packages and pool move to the new one, and this one is stopped.",
        "本卡的套餐和流量池将转到新卡，本卡随即停机。",
      ),
      fields: [
        {
          name: "iccid",
          label: t("New card's ICCID", "新卡 ICCID"),
          help: t("It must be in the fleet already.", "新卡须已导入系统。"),
          required: true,
        },
        REMARK,
      ],
      submit: (body) => api.POST("/cards/{iccid}/replace", { params, body }),
    }),
    asking<Schema["Remark"]>({
      label: CHANGES.activate,
      role: "operator",
      hidden: !["inactive", "unknown"].includes(card.network_status),
      about: t("The carrier starts billing for the card. This cannot be undone.", "激活后运营商开始计费，且无法撤销。"),
      fields: [REMARK],
      submit: (body) => api.POST("/cards/{iccid}/activate", { params, body }),
    }),
    asking<Schema["Exemption"]>({
      label: t("Exempt from stops", "设置免停"),
      role: "admin",
      about: t("No automatic stop applies until then.", "截止时间之前，本卡不会被自动停机。"),
      fields: [{ name: "until", label: t("Until", "截止时间"), input: <TimeInput />, required: true }, REMARK],
      submit: (body) => api.PUT("/cards/{iccid}/exemption", { params, body }),
    }),
    asking({
      label: t("End the exemption", "取消免停"),
      role: "admin",
      hidden: !card.exempt_until,
      about: t("The card is judged again at once, and may be stopped.", "取消后将立即重新判定，本卡可能被停机。"),
      submit: () => api.DELETE("/cards/{iccid}/exemption", { params }),
    }),
  ];
}

export function commandActions(iccid: string, command: Schema["Command"]): Action[] {
  const params = { path: { iccid } };
  return [
    asking<Schema["Remark"]>({
      label: t("Retry", "重试"),
      role: "operator",
      hidden: ["held", "observed", "withdrawn"].includes(command.state),
      about: t("The command is sent to the carrier again, as a new request.", "将以新的请求重新向运营商下发该指令。"),
      fields: [REMARK],
      submit: (body) => api.POST("/cards/{iccid}/command/retry", { params, body }),
    }),
    asking<Schema["Remark"]>({
      label: t("Give up", "放弃"),
      role: "admin",
      danger: true,
      hidden: command.state === "cancelled",
      about: t("The command is not tried again, and the card stays as it is.", "不再重试该指令，卡片保持当前状态。"),
      fields: [REMARK],
      submit: (body) => api.POST("/cards/{iccid}/command/cancel", { params, body }),
    }),
  ];
}
