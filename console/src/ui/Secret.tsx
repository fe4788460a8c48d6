import { Typography } from "antd";
import { t } from "../lib/language";
import { Notice } from "./Notice";

export function Secret({ children }: { children: string }) {
  return (
    <div className="stack">
      <Notice tone="warn">
        {t("Copy it now. It is never shown again.", "请立即复制并妥善保存，关闭后无法再次查看。")}
      </Notice>
      <Typography.Paragraph className="mono secret" copyable>
        {children}
      </Typography.Paragraph>
    </div>
  );
}
