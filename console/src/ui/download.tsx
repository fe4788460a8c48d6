import dayjs from "dayjs";
import { api, bodyOf, type QueryOf } from "../api/client";
import type { paths } from "../api/schema";
import { t } from "../lib/language";
import { asking } from "./Actions";
import type { Field } from "./FormDialog";
import { Choice } from "./inputs";

type FormatOption = Pick<QueryOf<"export_cards">, "format">;

export const FORMAT: Field<FormatOption> = {
  name: "format",
  label: t("Format", "文件格式"),
  input: <Choice of={{ xlsx: "Excel (.xlsx)", csv: "CSV" }} />,
  required: true,
};

/** A plain link cannot carry the token, so the file is fetched first and then handed to the browser. */
export async function save(name: string, request: Promise<{ data?: Blob }>) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await bodyOf(request));
  link.download = name;
  link.click();
  // The browser may still be reading it, and does not say when it has finished.
  setTimeout(() => URL.revokeObjectURL(link.href), 600_000);
}

export function fileName(stem: string, format = "csv") {
  return `${stem}-${dayjs().format("YYYYMMDD-HHmm")}.${format}`;
}

type ExportPath = Extract<keyof paths, `${string}/export`>;

type ParametersOf<Path extends ExportPath> = paths[Path]["get"]["parameters"];

export function exporting<Path extends ExportPath>(
  path: Path,
  filter: ParametersOf<Path>["query"],
  within?: ParametersOf<Path>["path"],
) {
  return asking<FormatOption>({
    label: t("Export", "导出"),
    role: "viewer",
    about: t("Every row that the filter admits, not only this page.", "导出符合当前筛选条件的全部记录，不限于本页。"),
    fields: [FORMAT],
    initial: { format: "xlsx" },
    submit: ({ format }) =>
      save(
        fileName(path.split("/").at(-2)!, format),
        api.GET<ExportPath, { params: object; parseAs: "blob" }>(path, {
          params: { path: within, query: { ...filter, format } },
          parseAs: "blob",
        }),
      ),
  });
}
