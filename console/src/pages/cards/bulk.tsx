// What can be done to many cards at once. Each dialog says first how many it will touch.

import { Switch } from "antd";
import { api, bodyOf, type QueryOf, type Schema } from "../../api/client";
import { cardCount } from "../../lib/format";
import { t } from "../../lib/language";
import { type Action, asking } from "../../ui/Actions";
import { fileName, FORMAT, save } from "../../ui/download";
import type { Field } from "../../ui/FormDialog";
import { DayInput, WordsInput } from "../../ui/inputs";
import { Notice } from "../../ui/Notice";
import { CARD_FIELDS } from "../card/actions";
import { sellToMany } from "../packages/forms";
import { trigger } from "../triggers/actions";
import type { CardFilter } from "./conditions";

type Chosen = Schema["BulkDelete"];
type Edit = Schema["CardEdit"] & Pick<Schema["BulkEdit"], "add_tags" | "remove_tags">;

const EDIT_FIELDS: Field<Edit>[] = [
  ...CARD_FIELDS.filter(({ name }) => !["msisdn", "imsi", "tags"].includes(name)),
  { name: "add_tags", label: t("Add tags", "添加标签"), input: <WordsInput />, half: true },
  { name: "remove_tags", label: t("Remove tags", "移除标签"), input: <WordsInput />, half: true },
];

export function bulkActions(chosen: Chosen, howMany: string, onDeleted?: () => void): Action[] {
  const reach = (more = "") => (
    <Notice tone="warn">
      {t(`This affects ${howMany}. `, `本次操作涉及 ${howMany}。`)}
      {more}
    </Notice>
  );
  const edit = asking<Edit>({
    label: t("Edit", "批量修改"),
    role: "operator",
    about: reach(t("A blank field stays as it is.", "留空的项保持不变。")),
    fields: EDIT_FIELDS,
    async submit({ add_tags, remove_tags, ...edit }) {
      const body = { ...chosen, edit, add_tags, remove_tags };
      const { changed } = await bodyOf(api.POST("/cards/bulk-edit", { body }));
      return <Notice tone="good">{t(`Changed ${cardCount(changed)}.`, `已修改 ${cardCount(changed)}。`)}</Notice>;
    },
  });
  const remove = asking({
    label: t("Delete", "批量删除"),
    role: chosen.filter ? "admin" : "operator",
    danger: true,
    title: t(`Delete ${howMany}?`, `删除 ${howMany}？`),
    confirm: t(`Delete ${howMany}`, `删除 ${howMany}`),
    about: reach(
      t("Their packages and usage are forgotten. This cannot be undone.", "其套餐和用量记录将一并清除，且无法恢复。"),
    ),
    submit: () => api.POST("/cards/bulk-delete", { body: chosen }).then(onDeleted),
  });
  const sell = chosen.filter ? [sellToMany(chosen.filter, reach())] : [];
  return [trigger(chosen, reach()), edit, ...sell, remove];
}

export function usageReport(filter: CardFilter) {
  return asking<QueryOf<"export_usage">>({
    label: t("Usage report", "用量报表"),
    role: "viewer",
    confirm: t("Export", "导出"),
    about: t("The usage of the cards that the filter admits.", "导出符合当前筛选条件的卡片的用量。"),
    fields: [
      { name: "from", label: t("First day", "开始日期"), input: <DayInput />, half: true },
      { name: "to", label: t("Last day", "结束日期"), input: <DayInput />, half: true },
      { ...FORMAT, half: true },
      { name: "daily", label: t("A row for each day", "按天明细"), input: <Switch />, half: true },
    ],
    initial: { format: "xlsx" },
    submit(report) {
      const params = { query: { ...filter, ...report } };
      return save(fileName("usage", report.format), api.GET("/usage/export", { params, parseAs: "blob" }));
    },
  });
}
