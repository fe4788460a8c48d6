import { CloudUploadOutlined } from "@ant-design/icons";
import { useMutation } from "@tanstack/react-query";
import { Button } from "antd";
import { useState } from "react";
import { Link } from "react-router";
import { api, bodyOf, type Schema, useQuery } from "../../api/client";
import { bytes } from "../../lib/format";
import { t } from "../../lib/language";
import { save } from "../../ui/download";
import { Notice } from "../../ui/Notice";
import { Panel } from "../../ui/Page";
import { explain, Loaded } from "../../ui/states";
import { Bar } from "../../ui/values";
import { Report } from "./Report";

type Kind = Schema["ImportKind"];

/** A file is sent twice: first as a dry run, and for real once its preview is confirmed. */
export function Upload({ kind }: { kind: Kind }) {
  const sending = useMutation({
    mutationFn: ({ file, dry_run }: { file: File; dry_run: boolean }) =>
      bodyOf(
        api.POST(`/${kind}/import`, {
          params: { query: { dry_run, background: true } },
          headers: { "Content-Type": "application/octet-stream" },
          body: "",
          bodySerializer: () => file,
        }),
      ),
  });

  if (sending.isIdle || sending.isError) {
    const query = { language: t("en", "zh"), format: "xlsx" } as const;
    const template = () =>
      save(`${kind}-template.xlsx`, api.GET(`/${kind}/template`, { params: { query }, parseAs: "blob" }));
    return (
      <Panel
        title={t("Choose a file", "选择文件")}
        actions={[{ label: t("Download a template", "下载模板"), role: "viewer", does: template }]}
      >
        <div className="stack">
          {sending.error && <Notice tone="bad">{explain(sending.error)}</Notice>}
          <DropZone onFile={(file) => sending.mutate({ file, dry_run: true })} />
        </div>
      </Panel>
    );
  }

  const { file } = sending.variables;
  return (
    <Panel title={file.name} about={bytes(file.size)}>
      {sending.data ? (
        <Run id={sending.data.id} onConfirm={() => sending.mutate({ file, dry_run: false })} onReset={sending.reset} />
      ) : (
        <Working label={t("Uploading…", "正在上传…")} percent={0} />
      )}
    </Panel>
  );
}

/** The input covers the zone, so the browser itself handles the drop, the click and the keyboard. */
function DropZone({ onFile }: { onFile: (file: File) => void }) {
  const [isOver, setIsOver] = useState(false);
  return (
    <label className={isOver ? "drop-zone over" : "drop-zone"}>
      <CloudUploadOutlined aria-hidden />
      <strong>{t("Drop a file here, or click to choose one", "将文件拖到此处，或点击选择")}</strong>
      <span className="muted small">
        {t("XLSX, XLS, CSV or TSV, with English or Chinese headers", "支持 XLSX、XLS、CSV、TSV，中英文表头均可")}
      </span>
      <input
        type="file"
        onDragEnter={() => setIsOver(true)}
        onDragLeave={() => setIsOver(false)}
        onChange={({ target }) => target.files?.[0] && onFile(target.files[0])}
      />
    </label>
  );
}

function Run({ id, onConfirm, onReset }: { id: number; onConfirm: () => void; onReset: () => void }) {
  const query = useQuery(
    "get",
    "/imports/{id}",
    { params: { path: { id } } },
    { refetchInterval: ({ state }) => (!state.data || state.data.state === "running") && 500 },
  );
  return (
    <Loaded query={query}>
      {(report) => {
        const { state, dry_run, kind } = report;
        if (state === "running") {
          return (
            <Working
              label={dry_run ? t("Checking…", "正在校验…") : t("Importing…", "正在导入…")}
              percent={report.progress}
            />
          );
        }
        const canConfirm = dry_run && state === "done" && report.created + report.updated + report.waiting_for_card > 0;
        return (
          <div className="stack">
            {report.failure ? (
              <Notice tone="bad">{report.failure}</Notice>
            ) : dry_run ? (
              <Notice>{t("This is a preview. Nothing has changed yet.", "以下为预览结果，尚未写入任何数据。")}</Notice>
            ) : (
              <Notice tone="good" action={<Link to={`/${kind}`}>{t("Show them", "去查看")}</Link>}>
                {t("The import is done.", "导入完成。")}
              </Notice>
            )}
            <Report report={report} />
            <div className="row end">
              <Button onClick={onReset}>{t("Choose another file", "重新选择文件")}</Button>
              {canConfirm && (
                <Button type="primary" onClick={onConfirm}>
                  {t("Import", "确认导入")}
                </Button>
              )}
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}

function Working({ label, percent }: { label: string; percent: number }) {
  return (
    <div className="stack tight">
      <div className="row apart">
        {label}
        <span className="muted">{percent}%</span>
      </div>
      <Bar share={percent / 100} label={label} />
    </div>
  );
}
